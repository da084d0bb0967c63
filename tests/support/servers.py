"""A real PostgreSQL and a real S3 service (SeaweedFS), on loopback, in folders of their own."""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import ExitStack
from pathlib import Path

import boto3
import psycopg
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

IN_MEMORY = "/dev/shm" if Path("/dev/shm").is_dir() and shutil.disk_usage("/dev/shm").free > 2**31 else None


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def wait_for(attempt, errors, seconds=60):
    deadline = time.monotonic() + seconds
    while True:
        try:
            return attempt()
        except errors:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


class Server:
    durable = False

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="atelier-server-", dir=None if self.durable else IN_MEMORY))
        self.process = None
        try:
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self.process:
            self.stop()
        shutil.rmtree(self.folder)


class PostgresServer(Server):
    programs = ("initdb", "postgres")

    def __init__(self, durable=False):
        (self.port,) = free_ports(1)
        self.durable = durable
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None

    def prepare(self):
        if self._user:
            shutil.chown(self.folder, self._user)
        command = [
            "initdb",
            "--username=atelier",
            "--auth=trust",
            "--encoding=UTF8",
            "--no-locale",
            "--no-sync",
            "data",
        ]
        subprocess.run(command, cwd=self.folder, user=self._user, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        command = ["postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        command += [] if self.durable else ["-F"]
        self.process = subprocess.Popen(command, cwd=self.folder, user=self._user, stderr=subprocess.DEVNULL)
        wait_for(lambda: psycopg.connect(self.url("postgres")).close(), psycopg.OperationalError)

    def stop(self):
        """As in a crash: the next start recovers from the log."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def url(self, database):
        return f"postgresql://atelier@127.0.0.1:{self.port}/{database}"

    def new_settings(self):
        name = f"test_{uuid.uuid4().hex}"  # a schema, which is far quicker to make and remove than a database
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE SCHEMA {name}")
        return {"ATELIER_DATABASE_URL": f"{self.url('postgres')}?options=-csearch_path%3D{name}"}


class S3Server(Server):
    programs = ("weed",)
    ACCESS_KEY, SECRET_KEY = "test-access", "test-secret"

    def prepare(self):
        credentials = [{"accessKey": self.ACCESS_KEY, "secretKey": self.SECRET_KEY}]
        identity = {"name": "atelier", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))

    def start(self):
        names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
        ports = dict(zip(names, free_ports(len(names)), strict=True))
        command = ["weed", "server", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-dir=.", "-master.telemetry=false"]
        command += [
            "-s3",
            "-s3.config=s3.json",
            "-s3.port.iceberg=0",
            "-master.volumeSizeLimitMB=256",
            "-volume.max=32",
        ]
        command += ["-master.electionTimeout=1s", *(f"-{name}={port}" for name, port in ports.items())]
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.endpoint = f"http://127.0.0.1:{ports['s3.port']}"
        keys = {"aws_access_key_id": self.ACCESS_KEY, "aws_secret_access_key": self.SECRET_KEY}
        config = Config(retries={"total_max_attempts": 1}, proxies={})
        self.client = boto3.client("s3", endpoint_url=self.endpoint, region_name="us-east-1", config=config, **keys)
        errors = (BotoCoreError, ClientError)
        wait_for(lambda: self.client.create_bucket(Bucket="atelier"), errors)
        wait_for(lambda: self.client.put_object(Bucket="atelier", Key="ready", Body=b"ready" * 1000), errors)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def new_settings(self):
        return {
            "ATELIER_S3_BUCKET": f"atelier/{uuid.uuid4().hex}",
            "ATELIER_S3_ENDPOINT": self.endpoint,
            "ATELIER_S3_REGION": "us-east-1",
            "ATELIER_S3_ACCESS_KEY": self.ACCESS_KEY,
            "ATELIER_S3_SECRET_KEY": self.SECRET_KEY,
        }

    def names(self, bucket):
        """What is stored under an ATELIER_S3_BUCKET from `new_settings`."""
        listing = self.client.list_objects_v2(Bucket="atelier", Prefix=bucket.partition("/")[2])
        return [item["Key"] for item in listing.get("Contents", [])]
