import pytest

from tests.support.installation import running, s3  # noqa: F401


@pytest.fixture
def own_postgres():
    """One that may be crashed."""
    from tests.support.servers import PostgresServer

    yield from running(PostgresServer())
