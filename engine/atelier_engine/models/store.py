"""The models folder: each model is downloaded once, checked once, and then used offline."""

import hashlib
import logging
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from safetensors import SafetensorError, safe_open

from atelier_engine.errors import DownloadError, ModelError
from atelier_engine.models.catalogue import Model
from atelier_engine.models.sources import HubRepository

log = logging.getLogger(__name__)

HUB_REFERENCE = re.compile(
    r"hf://(?P<repository>{0}/{0})(@(?P<revision>{0}))?/(?P<file>({0}/)*{0})".format(r"\w[\w.-]*")
)


class ModelStore:
    def __init__(self, folder: Path, announce: Callable[[str], None] = log.warning) -> None:
        """`announce` is given whole sentences for the operator before each download."""
        self.folder = folder
        self._announce = announce
        self._records = folder / ".atelier"

    def has(self, model: Model) -> bool:
        """Whether `path` can do without the network. Only `path` checks the file."""
        converted = model.conversion is not None and _is_whole(self.folder / model.conversion.file_name)
        return converted or (self.folder / model.file_name).is_file()

    def path(self, model: Model) -> Path:
        """The file to load, downloaded and converted first if need be."""
        if model.conversion is None:
            return self.published_path(model)
        converted = self.folder / model.conversion.file_name
        if not _is_whole(converted):
            published = self.published_path(model)
            with self._staging(model) as staging:
                if not _is_whole(converted):
                    model.conversion.convert(published, staging / converted.name)
                    (staging / converted.name).replace(converted)
        return converted

    def published_path(self, model: Model) -> Path:
        """The file as its author published it, downloaded first if need be."""
        path = self.folder / model.file_name
        if not path.is_file():
            with self._staging(model) as staging:
                if not path.is_file():  # another process may have fetched it while this one waited
                    self._download(model, staging).replace(path)
        if not self._is_genuine(model, path):
            raise ModelError(f"{path} is damaged or is not {model.name}: delete it and run `atelier models pull`.")
        return path

    def checkpoint(self, reference: str) -> Path:
        """An operator's own model: hf://OWNER/NAME[@REVISION]/FILE, a file, or a folder with one .pt file in it.

        A relative path starts from the models folder.
        """
        if found := HUB_REFERENCE.fullmatch(reference):
            subfolder, _, file_name = found["file"].rpartition("/")
            source = HubRepository(found["repository"], found["revision"] or "main", subfolder)
            # Repositories reuse file names, so each gets a folder.
            store = ModelStore(self.folder / source.name / source.revision / subfolder, self._announce)
            return store.path(Model(file_name, source, file_name))
        path = self.folder / Path(reference).expanduser()
        files = [path] if path.is_file() else list(path.glob("*.pt"))
        if len(files) != 1:
            raise ModelError(
                f"{reference} is not a file, a folder with one .pt file or a reference such as hf://OWNER/NAME/FILE.pt "
                f"(relative paths start from {self.folder})."
            )
        return files[0]

    def _download(self, model: Model, staging: Path) -> Path:
        if model.notice:
            self._announce(model.notice)
        size = f" ({model.megabytes:g} MB)" if model.megabytes else ""
        self._announce(f"Downloading {model.name}{size} to {self.folder}.")
        remedy = f"check the connection, or put {model.file_name} in {self.folder} yourself."
        try:
            model.source.download(model.file_name, staging)
        except Exception as error:  # the hub's client raises its HTTP library's errors, which differ by version
            reason = error.__cause__ or error  # the client wraps every network fault in one vague sentence
            cause = str(reason).strip().partition("\n")[0].rstrip(".") or type(reason).__name__
            is_refused = getattr(getattr(reason, "response", None), "status_code", None) in (401, 403, 404)
            if is_refused and model.sha256 is None:  # an operator's own reference, which no retry will mend
                raise ModelError(f"{model.source} gives no {model.file_name} ({cause}): check its name.") from error
            raise DownloadError(f"Could not download {model.name} from {model.source} ({cause}): {remedy}") from error
        if not self._is_genuine(model, staging / model.file_name):
            raise DownloadError(f"The download of {model.name} from {model.source} has the wrong checksum: {remedy}")
        return staging / model.file_name

    def _is_genuine(self, model: Model, path: Path) -> bool:
        """Hash the file, unless a receipt shows that it has not changed since it last passed."""
        if model.sha256 is None:
            return True
        receipt = self._records / f"{model.file_name}.checked"
        try:
            status = path.stat()
            fingerprint = f"{model.sha256} {status.st_size} {status.st_mtime_ns}".encode()
            with suppress(OSError):
                if receipt.read_bytes() == fingerprint:
                    return True
            with path.open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() != model.sha256:
                    return False
        except OSError as error:
            raise ModelError(f"Could not read {path} ({error.strerror}): check its permissions.") from error
        with suppress(OSError):  # a read-only folder works too, at the price of hashing at each start
            self._records.mkdir(exist_ok=True)
            receipt.write_bytes(fingerprint)
        return True

    @contextmanager
    def _staging(self, model: Model) -> Iterator[Path]:
        """An empty folder for one process at a time, from which a finished file is renamed into place."""
        from filelock import FileLock

        staging = self._records / f"{model.file_name}.partial"
        try:
            self._records.mkdir(parents=True, exist_ok=True)
            with FileLock(self._records / f"{model.file_name}.lock"):
                shutil.rmtree(staging, ignore_errors=True)  # what a killed process left
                staging.mkdir()
                try:
                    yield staging
                finally:
                    shutil.rmtree(staging, ignore_errors=True)
        except OSError as error:
            raise ModelError(
                f"Could not write {model.name} to {self.folder} ({error.strerror}): "
                "set ATELIER_MODELS_DIR to a writable folder with room for it."
            ) from error


def _is_whole(path: Path) -> bool:
    """Opening a safetensors file reads its header alone, and compares it with the file's length."""
    try:
        with safe_open(path, "numpy"):
            return True
    except OSError, SafetensorError:
        return False
