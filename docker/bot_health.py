"""The bot image's health check. It has no curl, and urllib would go through the operator's proxy."""

import os
from http.client import OK, HTTPConnection

connection = HTTPConnection("127.0.0.1", int(os.environ.get("ATELIER_MONITOR_PORT") or 7861), timeout=10)
connection.request("GET", "/health")
response = connection.getresponse()
print(response.read().decode())
raise SystemExit(response.status != OK)
