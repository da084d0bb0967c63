import hashlib
import os
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from huggingface_hub import constants
from safetensors.numpy import load_file, save_file

from atelier_engine.errors import DownloadError, ModelError
from atelier_engine.models.catalogue import CLIP, DINOV2, MOBILE_STYLEGAN, VGG16, YUNET, Conversion, Model
from atelier_engine.models.sources import HubRepository, Wheel
from atelier_engine.models.store import ModelStore

WEIGHTS = bytes(range(256)) * 64
REVISION = "ab" * 20
MODEL = Model("Tiny", HubRepository("tests/tiny", REVISION), "tiny.bin", hashlib.sha256(WEIGHTS).hexdigest(), 0.1)


class HubHandler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.command, self.path))
        found = self.path in (f"/tests/tiny/resolve/{REVISION}/tiny.bin", "/tests/other/resolve/main/nets/tiny.bin")
        self.send_response(200 if found else 404)
        self.send_header("X-Repo-Commit", REVISION)
        self.send_header("ETag", '"1"')
        self.send_header("Content-Length", str(len(self.server.body) if found else 0))
        self.end_headers()
        return found

    def do_GET(self):
        if self.do_HEAD():
            time.sleep(self.server.delay_seconds)
            self.wfile.write(self.server.body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), HubHandler) as server:
        server.body, server.requests, server.delay_seconds = WEIGHTS, [], 0
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def downloads(hub):
    return sum(method == "GET" and path.endswith("tiny.bin") for method, path in hub.requests)


def test_a_model_is_downloaded_once_and_then_needs_neither_network_nor_hashing(hub, tmp_path, monkeypatch):
    folder = tmp_path / "new" / "models"
    assert not ModelStore(folder).has(MODEL)
    assert ModelStore(folder).path(MODEL).read_bytes() == WEIGHTS

    hub.requests.clear()
    monkeypatch.delattr(hashlib, "file_digest")
    assert ModelStore(folder).has(MODEL)
    assert ModelStore(folder).path(MODEL) == folder / "tiny.bin"
    assert hub.requests == []


def test_a_licence_is_announced_before_the_first_download_only(hub, tmp_path):
    heard = []
    store = ModelStore(tmp_path, announce=lambda sentence: heard.append((sentence, len(hub.requests))))
    for _ in range(2):
        store.path(replace(MODEL, notice="Not for sale."))
    assert heard == [("Not for sale.", 0), (f"Downloading Tiny (0.1 MB) to {tmp_path}.", 0)]
    assert "non-commercial" in MOBILE_STYLEGAN.notice


def test_a_file_placed_under_its_published_name_is_used(hub, tmp_path):
    (tmp_path / "tiny.bin").write_bytes(WEIGHTS)
    assert ModelStore(tmp_path).path(MODEL) == tmp_path / "tiny.bin"
    assert hub.requests == []


def test_a_folder_that_takes_no_receipts_still_serves_its_files(tmp_path):
    (tmp_path / "tiny.bin").write_bytes(WEIGHTS)
    (tmp_path / ".atelier").touch()  # permissions would not stop root
    assert ModelStore(tmp_path).path(MODEL) == tmp_path / "tiny.bin"


@pytest.mark.parametrize("damaged", [WEIGHTS[:100], WEIGHTS[::-1], b""], ids=["short", "altered", "empty"])
def test_a_file_that_changes_is_named_and_left_alone(hub, tmp_path, damaged):
    path = ModelStore(tmp_path).path(MODEL)
    path.write_bytes(damaged)
    os.utime(path, (1, 1))
    with pytest.raises(ModelError, match=r"tiny\.bin is damaged or is not Tiny: delete it"):
        ModelStore(tmp_path).path(MODEL)
    assert path.read_bytes() == damaged


def test_a_download_cut_short_is_not_kept_and_the_next_succeeds(hub, tmp_path):
    store = ModelStore(tmp_path)
    hub.body = WEIGHTS[:100]
    with pytest.raises(DownloadError, match="wrong checksum"):
        store.path(MODEL)
    assert not store.has(MODEL)
    hub.body = WEIGHTS
    assert store.path(MODEL).read_bytes() == WEIGHTS


def test_what_a_killed_process_left_is_cleared(hub, tmp_path):
    leftovers = tmp_path / ".atelier" / "tiny.bin.partial"
    leftovers.mkdir(parents=True)
    (leftovers / "tiny.bin").write_bytes(WEIGHTS[:100])
    assert ModelStore(tmp_path).path(MODEL).read_bytes() == WEIGHTS
    assert not leftovers.exists()


def test_stores_that_start_at_once_share_one_download(hub, tmp_path):
    hub.delay_seconds = 0.2
    with ThreadPoolExecutor(4) as pool:
        contents = list(pool.map(lambda _: ModelStore(tmp_path).path(MODEL).read_bytes(), range(4)))
    assert contents == [WEIGHTS] * 4
    assert downloads(hub) == 1


def test_a_failed_download_says_where_to_put_the_file(hub, tmp_path):
    sentence = r"Could not download Tiny from .*tests/tiny \(.*404.* put absent\.bin in"
    with pytest.raises(DownloadError, match=sentence) as refusal:
        ModelStore(tmp_path).path(replace(MODEL, file_name="absent.bin"))
    assert "\n" not in str(refusal.value)


def test_a_mistyped_reference_is_not_worth_retrying(hub, tmp_path):
    with pytest.raises(ModelError, match="check its name") as refusal:
        ModelStore(tmp_path).checkpoint("hf://tests/mistyped/g.pt")
    assert not isinstance(refusal.value, DownloadError)


def test_a_folder_that_cannot_be_written_names_the_setting(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ModelError, match="ATELIER_MODELS_DIR"):
        ModelStore(tmp_path / "file" / "models").path(MODEL)


def test_a_conversion_runs_once_and_again_only_if_its_result_is_damaged(hub, tmp_path):
    runs = []

    def convert(published, destination):
        runs.append(published)
        save_file({"weights": np.fromfile(published, np.uint8)}, destination)

    model = replace(MODEL, conversion=Conversion("tiny.safetensors", convert))
    store = ModelStore(tmp_path)
    converted = store.path(model)
    assert store.path(model) == converted
    assert len(runs) == 1

    converted.write_bytes(converted.read_bytes()[:-1])
    assert load_file(store.path(model))["weights"].tobytes() == WEIGHTS
    assert (len(runs), downloads(hub)) == (2, 1)

    (tmp_path / "tiny.bin").unlink()
    assert store.has(model)
    assert store.path(model) == converted
    assert downloads(hub) == 1


def test_hub_references_are_fetched_once_and_kept_apart(hub, tmp_path):
    store = ModelStore(tmp_path)
    first = store.checkpoint(f"hf://tests/tiny@{REVISION}/tiny.bin")
    hub.body = b"other weights"
    second = store.checkpoint("hf://tests/other/nets/tiny.bin")
    assert (first.read_bytes(), second.read_bytes()) == (WEIGHTS, b"other weights")

    hub.requests.clear()
    assert store.checkpoint("hf://tests/other/nets/tiny.bin") == second
    assert hub.requests == []


def test_a_checkpoint_is_found_by_file_or_folder(tmp_path):
    path = tmp_path / "faces" / "g.pt"
    path.parent.mkdir()
    path.touch()
    store = ModelStore(tmp_path)
    assert {store.checkpoint(reference) for reference in (str(path), str(path.parent), "faces/g.pt")} == {path}

    path.with_name("h.pt").touch()
    for reference in ("faces", "absent.pt", "hf://tests/tiny", "hf://tests/tiny/../../g.pt"):
        with pytest.raises(ModelError, match="is not a file"):
            store.checkpoint(reference)


def test_a_wheel_comes_through_the_operators_pip_settings(tmp_path, monkeypatch, capfd):
    wheel = tmp_path / "tiny_weights-1.0-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        metadata = "Metadata-Version: 2.1\nName: tiny-weights\nVersion: 1.0\nRequires-Dist: absent\n"
        archive.writestr("tiny_weights-1.0.dist-info/METADATA", metadata)
        archive.writestr("tiny_weights-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\n")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    model = Model("Tiny", Wheel("tiny-weights==1.0"), wheel.name, hashlib.sha256(wheel.read_bytes()).hexdigest(), 0.1)
    store = ModelStore(tmp_path / "models")

    with pytest.raises(ModelError, match=r"No matching distribution found for tiny-weights==2\.0"):
        store.path(replace(model, source=Wheel("tiny-weights==2.0")))
    assert store.path(model).read_bytes() == wheel.read_bytes()
    assert capfd.readouterr().out == ""


@pytest.mark.models
@pytest.mark.usefixtures("yunet")
@pytest.mark.parametrize("model", [VGG16, CLIP, DINOV2, MOBILE_STYLEGAN, YUNET], ids=lambda model: model.name)
def test_the_catalogue_matches_what_is_published(model_store, model):
    assert model_store.published_path(model).stat().st_size / 1e6 == pytest.approx(model.megabytes, abs=0.5)
