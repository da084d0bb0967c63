"""Fixtures for a fresh installation. No test reads the developer's own .env or tokens."""

import os
import shutil
from functools import cache

import pytest
from sqlalchemy import Dialect, Engine, event

from atelier_core.settings import BotSettings
from atelier_core.storage.opening import open_storage
from tests.support.easel import Easel

MACHINE_SETTINGS = ("ATELIER_MODELS_DIR", "ATELIER_DEVICE", "ATELIER_PRECISION")

on_both_databases = pytest.mark.parametrize("backend", ["sqlite", "postgresql"], indirect=True)
on_both_backends = pytest.mark.parametrize("backend", ["sqlite and a folder", "postgresql and s3"], indirect=True)


class CompiledStatements(dict):
    """SQLAlchemy's cache, for all the tests. Each has its own engine, and would spend a fifth of its time compiling."""

    def get(self, key):
        return super().get(self._for_any_engine(key))

    def __setitem__(self, key, statement):
        super().__setitem__(self._for_any_engine(key), statement)

    def _for_any_engine(self, key):
        return tuple(part.name if isinstance(part, Dialect) else part for part in key)


@cache
def share_compiled_statements():
    statements = CompiledStatements()
    event.listen(Engine, "engine_connect", lambda db: db.execution_options(compiled_cache=statements))


def running(server):
    if missing := [program for program in server.programs if not shutil.which(program)]:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{missing[0]} is not on the PATH")
    with server:
        yield server


@pytest.fixture(scope="session")
def postgres():
    from tests.support.servers import PostgresServer

    yield from running(PostgresServer())


@pytest.fixture(scope="session")
def s3():
    from tests.support.servers import S3Server

    yield from running(S3Server())


@pytest.fixture
def backend(request):
    """The variables that choose a database and a file store."""
    servers = [request.getfixturevalue(name) for name in ("postgres", "s3") if name in getattr(request, "param", "")]
    return {name: value for server in servers for name, value in server.new_settings().items()}


@pytest.fixture
def settings(tmp_path, monkeypatch, backend):
    """They are in the environment too, for child processes."""
    share_compiled_statements()
    for name in [name for name in os.environ if name.startswith("ATELIER_") and name not in MACHINE_SETTINGS]:
        monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    own = {
        "DATA_DIR": tmp_path / "data",
        "LEASE_SECONDS": 2,
        "STUDIO_PORT": 0,
        "MONITOR_PORT": 0,
        "OPEN_BROWSER": False,
    }
    for name, value in ({f"ATELIER_{name}": value for name, value in own.items()} | backend).items():
        monkeypatch.setenv(name, str(value))
    return BotSettings()


@cache
def new_data_dir(folder):
    """As a first start leaves it. A copy is far quicker than the migrations."""
    with open_storage(BotSettings.model_construct(data_dir=folder)):
        return folder


@pytest.fixture
def storage(settings, tmp_path_factory):
    if not (settings.database_url or settings.data_dir.exists()):
        shutil.copytree(new_data_dir(tmp_path_factory.getbasetemp() / "new"), settings.data_dir)
    with open_storage(settings) as storage:
        yield storage


@pytest.fixture
def easel(storage):
    return Easel(storage)


@pytest.fixture
def blob_names(request, settings):
    """A function that lists what the folder or the bucket really holds."""
    if settings.s3_bucket:
        server = request.getfixturevalue("s3")
        return lambda: server.names(settings.s3_bucket)
    return lambda: [path.name for path in settings.data_dir.glob("files/*/*")]
