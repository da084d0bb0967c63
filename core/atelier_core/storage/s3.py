"""Blobs in a bucket of any S3-compatible service."""

import base64
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from urllib3.exceptions import SSLError

from atelier_core.settings import Settings


class Bucket:
    def __init__(self, settings: Settings) -> None:
        self._bucket, _, prefix = (settings.s3_bucket or "").removeprefix("s3://").strip("/").partition("/")
        self._prefix = f"{prefix}/" if prefix else ""
        config = Config(
            connect_timeout=5,
            read_timeout=20,
            retries={"mode": "standard", "total_max_attempts": 3},
            # Many compatible services refuse boto3's default checksums, and have no host name for each bucket.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
            s3={"addressing_style": "path" if settings.s3_endpoint else "auto"},
        )
        with self._as_os_error(""):
            self._client = boto3.client(
                "s3",
                endpoint_url=settings.s3_endpoint,
                region_name=settings.s3_region,
                aws_access_key_id=settings.s3_access_key,
                aws_secret_access_key=settings.s3_secret_key and settings.s3_secret_key.get_secret_value(),
                config=config,
            )

    def write(self, name: str, data: bytes) -> None:
        # Without a digest, SeaweedFS keeps an empty object when a connection breaks before the body.
        digest = base64.b64encode(hashlib.md5(data, usedforsecurity=False).digest()).decode()
        with self._as_os_error(name):
            self._client.put_object(Bucket=self._bucket, Key=self._prefix + name, Body=data, ContentMD5=digest)

    def read(self, name: str) -> bytes:
        with self._as_os_error(name):
            data: bytes = self._client.get_object(Bucket=self._bucket, Key=self._prefix + name)["Body"].read()
        return data

    def has(self, name: str, size: int) -> bool:
        try:
            with self._as_os_error(name):
                stored = self._client.head_object(Bucket=self._bucket, Key=self._prefix + name)
        except FileNotFoundError, PermissionError:  # Amazon tells a key that may not list only "forbidden"
            return False
        return bool(stored["ContentLength"] == size)

    def delete(self, name: str) -> None:
        with suppress(FileNotFoundError), self._as_os_error(name):  # Google's service minds that it is gone
            self._client.delete_object(Bucket=self._bucket, Key=self._prefix + name)

    @contextmanager
    def _as_os_error(self, name: str) -> Iterator[None]:
        try:
            yield
        except ClientError as error:
            # The answer to a HEAD has no body, so its code is the bare status.
            code = error.response["Error"].get("Code")
            if code in ("NoSuchKey", "404"):
                raise FileNotFoundError(name) from error
            raise (PermissionError if code == "403" else OSError)(f"{self}: {error}") from error
        # botocore lets through a TLS error in a body, and the ValueError of an endpoint that is no address.
        except (BotoCoreError, SSLError, ValueError) as error:
            raise OSError(f"{self}: {error}") from error

    def __str__(self) -> str:
        return f"s3://{self._bucket}/{self._prefix}"
