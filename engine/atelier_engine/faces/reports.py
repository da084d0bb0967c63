"""Progress reports whose previews cost almost nothing."""

from functools import cached_property, partial

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from atelier_engine.faces.objective import Step
from atelier_engine.faces.render import Renderer, edited_regions, to_image
from atelier_engine.run import OnProgress, Progress


class Reporter:
    """Reports the unedited picture at once, then each step, then the result."""

    def __init__(self, renderer: Renderer, face: Tensor, before: Image.Image, on_progress: OnProgress) -> None:
        self._renderer = renderer
        self._face = face
        self._before = before
        self._on_progress = on_progress
        self._has_stepped = False
        on_progress(self.showing(before, 0.0))

    @staticmethod
    def showing(picture: Image.Image, fraction: float) -> Progress:
        return Progress(fraction, dict, partial(_shrink, picture))

    def report(self, fraction: float, step: Step) -> None:
        self._has_stepped = True
        self._on_progress(Progress(fraction, step.read_losses, lambda side: self._preview(step.draft, side)))

    def finish(self, picture: Image.Image) -> None:
        def fade(share: float, side: int) -> Image.Image:
            return Image.blend(_shrink(self._before, side), _shrink(picture, side), share)

        for share in () if self._has_stepped else (0.25, 0.5, 0.75):  # an instant edit still gets an animation
            self._on_progress(Progress(share, dict, partial(fade, share)))
        self._on_progress(self.showing(picture, 1.0))

    def _preview(self, draft: Tensor, side: int) -> Image.Image:
        """The draft is soft and a little off in colour, so it shows only where it changed, and nothing flickers."""
        original = F.interpolate(self._original_draft, draft.shape[2], mode="area")
        change = F.avg_pool2d(F.avg_pool2d((draft - original).abs().mean(1, keepdim=True), 8), 3, 1, 1)
        mask = to_image((change * 40 - 1.2).clamp(-1, 1).expand(-1, 3, -1, -1), side).convert("L")
        return Image.composite(to_image(draft, side), _shrink(self._before, side), mask)

    @cached_property
    def _original_draft(self) -> Tensor:
        with torch.no_grad():
            return self._renderer.draft(self._face, edited_regions(self._face))


def _shrink(picture: Image.Image, side: int) -> Image.Image:
    return picture.resize((side, side), reducing_gap=1)
