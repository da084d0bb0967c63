"""The engine's models, each loaded when first wanted, on the device that the settings choose."""

import logging
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from atelier_core.errors import RefusalError
from atelier_core.settings import Settings
from atelier_engine.device import Device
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
    def stylizer(self) -> "Stylizer":
        from atelier_engine.style.stylizer import Stylizer

        return Stylizer(self.models, self.device)

    @cached_property
    def editor(self) -> "FaceEditor":
        if not self._settings.faces:
            raise RefusalError("Faces are turned off here, by ATELIER_FACES=false.")
        from atelier_engine.faces.editor import FaceEditor

        return FaceEditor(self.models, self.device, self._settings.generator)

    @cached_property
    def photo_editor(self) -> "PhotoEditor":
        from atelier_engine.photos.editor import PhotoEditor

        return PhotoEditor(self.editor, self.models, self.device)

    def load_all(self) -> None:
        _ = self.stylizer, self._settings.faces and self.editor
