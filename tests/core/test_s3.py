"""Where services that speak S3 differ from the one that the other tests run."""

from unittest import mock

import pytest
from botocore.response import StreamingBody
from botocore.stub import Stubber
from urllib3.exceptions import SSLError

from atelier_core.errors import UnavailableError
from atelier_core.settings import Settings
from atelier_core.storage.opening import open_storage

ACCOUNT = {"s3_bucket": "art", "s3_region": "us-east-1", "s3_access_key": "key", "s3_secret_key": "secret"}


@pytest.fixture
def files(tmp_path):
    with open_storage(Settings(data_dir=tmp_path, s3_endpoint="http://127.0.0.1:1", **ACCOUNT)) as storage:
        yield storage.files


@pytest.fixture
def service(files):
    with Stubber(files.blobs._client) as service:
        yield service
        service.assert_no_pending_responses()


def test_collection_gets_past_a_blob_that_was_never_written(files, service):
    service.add_client_error("put_object", "InternalError", http_status_code=500)
    service.add_client_error("delete_object", "NoSuchKey", http_status_code=404)
    with pytest.raises(OSError, match="InternalError"):
        files.put(b"picture")
    files.collect(grace_seconds=0)
    files.collect(grace_seconds=0)  # the stub would refuse a second deletion


def test_a_failed_write_is_made_again_by_a_key_that_may_not_list(files, service):
    service.add_client_error("put_object", "InternalError", http_status_code=500)
    service.add_client_error("head_object", "403", http_status_code=403)
    service.add_response("put_object", {})
    with pytest.raises(OSError, match="InternalError"):
        files.put(b"picture")
    files.put(b"picture")


def test_a_tls_error_in_the_middle_of_a_file_is_an_outage(files, service):
    broken = mock.Mock(spec=["read"], **{"read.side_effect": SSLError("bad record mac")})
    service.add_response("get_object", {"Body": StreamingBody(broken, 7)})
    with pytest.raises(OSError, match="bad record mac"):
        files.blobs.read("picture")


def test_an_endpoint_that_is_no_address_is_named(tmp_path):
    settings = Settings(data_dir=tmp_path, s3_endpoint="http://127.0.0.1_:1", **ACCOUNT)
    with pytest.raises(UnavailableError, match="Invalid endpoint"), open_storage(settings):
        pass
