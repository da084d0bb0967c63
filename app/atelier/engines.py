"""The engine's models, each loaded when first wanted, on the device that the settings choose."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from atelier.needs import needed_models
from atelier_core.errors import RefusalError
from atelier_core.settings import Settings
from atelier_engine.device import Device
from atelier_engine.errors import EngineError, ModelError
from atelier_engine.models.store import ModelStore

if TYPE_CHECKING:
    from atelier_engine.faces.editor import FaceEditor
    from atelier_engine.photos.editor import PhotoEditor
    from atelier_engine.style.stylizer import Stylizer

log = logging.getLogger(__name__)


class Engines:
    def __init__(self, settings: Settings, announce: Callable[[str], None] = log.warning) -> None:
        self._settings = settings
        self.models = ModelStore(settings.models_dir, announce)
        self.device = Device.choose(settings.device, settings.precision)
        if warning := self.device.unused_gpu_warning():
            announce(warning)

    @cached_property
    def stylizer(self) -> Stylizer:
        from atelier_engine.style.stylizer import Stylizer

        return Stylizer(self.models, self.device)

    @cached_property
    def editor(self) -> FaceEditor:
        from atelier_engine.faces.editor import FaceEditor

        return FaceEditor(self.models, self.device, self.generator())

    @cached_property
    def prompted_editor(self) -> FaceEditor:
        """The same, with CLIP loaded, which sliders and morphs do without."""
        self.editor.kit.clip.load()
        return self.editor

    @cached_property
    def photo_editor(self) -> PhotoEditor:
        from atelier_engine.photos.editor import PhotoEditor

        editor = PhotoEditor(self.prompted_editor, self.models, self.device)
        editor.load()
        return editor

    def generator(self) -> str | None:
        """The operator's own checkpoint, or None for the default."""
        if not self._settings.faces:
            raise RefusalError("Faces are turned off here, by ATELIER_FACES=false.")
        return self._settings.generator

    def load_all(self) -> None:
        """So that a worker's first job is as quick as the rest."""
        _ = self.stylizer
        if self._settings.faces:
            self.editor.warm_up()
            if all(map(self.models.has, needed_models(self._settings))):  # a download for photos can wait for one
                with suppress(ModelError):  # the job that needs it will say why
                    _ = self.photo_editor


@contextmanager
def refusing() -> Iterator[None]:
    """Callers meet one kind of error, whichever layer found the problem."""
    try:
        yield
    except EngineError as error:
        raise RefusalError(str(error)) from error
