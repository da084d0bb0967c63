"""The commands that paint, and those that keep a community's styles."""

import math
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from atelier_core.commands.base import Command, Request, SeededArtwork
from atelier_core.commands.options import ADVANCED, Kind
from atelier_core.errors import RefusalError

Quality = Literal["draft", "standard", "best"]
QUALITY_EFFORT: dict[Quality, float] = {"draft": 0.35, "standard": 1.0, "best": 4.0}
MIN_SIZE, USUAL_SIZE, MAX_SIZE = 64, 512, 4096
MAX_STRENGTH = 2.0
STYLE_NAME_LENGTH = 40
USUAL_STEPS = 15
WRONG_WEIGHTS = "Weights must be positive numbers with commas between them, such as 3,1."


class Stylize(SeededArtwork):
    """Repaint your photo in the style of a painting that you attach, or of a named style"""

    name: ClassVar = "stylize"
    example: ClassVar = "starry night"
    free_text: ClassVar = "style"

    photo: Annotated[str, Field(description="The picture to repaint"), Kind.PICTURE]
    painting: Annotated[str | None, Field(description="The picture whose style to take"), Kind.PICTURE] = None
    style: Annotated[
        str | None,
        Field(max_length=STYLE_NAME_LENGTH, description="A saved or built-in style, in place of a painting"),
        Kind.STYLE,
    ] = None
    strength: Annotated[
        float, Field(ge=0, le=MAX_STRENGTH, description="How much style: 0 is the photo, 1 is usual, 2 is wild")
    ] = 1.0
    quality: Annotated[Quality, Field(description="Draft is quickest; best takes about four times as long")] = (
        "standard"
    )
    size: Annotated[
        int | None, Field(ge=MIN_SIZE, le=MAX_SIZE, description="The long side in pixels; by default what is quick")
    ] = None

    brush_size: Annotated[float, Field(ge=0.25, le=4, description="Stroke size: 1 is as in the painting")] = 1.0
    smoothness: Annotated[float, Field(ge=0, le=10, description="Higher is calmer paint; lower is more grain")] = 1.0
    keep_colours: Annotated[bool, Field(description="Take the brushwork, and keep the photo's colours")] = False
    protect_faces: Annotated[bool, Field(description="Keep faces recognisable under a strong style")] = False
    blend: Annotated[str | None, Field(description="A second painting to blend in"), Kind.PICTURE] = None

    weights: Annotated[
        str | None, Field(max_length=200, description="Each painting's share, in order, such as 3,1"), ADVANCED
    ] = None
    mask: Annotated[
        str | None, Field(description="A picture that is white where the style goes"), Kind.PICTURE, ADVANCED
    ] = None
    start: Annotated[
        str | None, Field(description="A finished result to go on from, at a larger size"), Kind.PICTURE, ADVANCED
    ] = None
    start_from: Annotated[Literal["recoloured", "photo", "noise"], Field(description="The first picture"), ADVANCED] = (
        "recoloured"
    )
    loss: Annotated[
        Literal["wasserstein", "gram"], Field(description="How feature statistics are compared"), ADVANCED
    ] = "wasserstein"
    style_layers: Annotated[
        str | None, Field(max_length=200, description="Layers and weights, such as relu1_1:4,relu2_1"), ADVANCED
    ] = None
    content_layers: Annotated[
        str | None, Field(max_length=200, description="The layers that hold the shapes; relu4_2 if left out"), ADVANCED
    ] = None
    style_weight: Annotated[float, Field(ge=0, le=1000, description="Multiplies the style loss"), ADVANCED] = 1.0
    content_weight: Annotated[float, Field(ge=0, le=1000, description="Multiplies the content loss"), ADVANCED] = 1.0
    steps: Annotated[
        int | None, Field(ge=1, le=5000, description="Steps at each scale, in place of the quality's"), ADVANCED
    ] = None
    scales: Annotated[
        int | None, Field(ge=1, le=6, description="The most sizes to work through; 1 is the classic recipe"), ADVANCED
    ] = None
    optimiser: Annotated[Literal["lbfgs", "adam"], Field(description="The optimiser"), ADVANCED] = "lbfgs"

    more_paintings: tuple[str, ...] = ()
    """Any number more, from the command line and the Python API."""
    credit: str | None = None
    painting_name: str | None = None
    largest_size: int | None = None
    """The community's limit, which also holds for the size that the worker picks."""

    @model_validator(mode="after")
    def _check_weights(self) -> Self:
        if not all(0 <= share < math.inf for share in self._shares()) or (self.weights and not any(self._shares())):
            raise RefusalError(WRONG_WEIGHTS)
        return self

    @property
    def effort(self) -> float:
        steps = self.steps / USUAL_STEPS if self.steps else QUALITY_EFFORT[self.quality]
        growth: float = ((self.size or USUAL_SIZE) / USUAL_SIZE) ** 1.3  # large sizes take fewer and shallower steps
        return steps * growth

    def paintings(self) -> list[tuple[str, float]]:
        """Each painting, with its weight."""
        paintings = [painting for painting in (self.painting, self.blend, *self.more_paintings) if painting]
        shares = self._shares() or [1.0] * len(paintings)
        if len(shares) != len(paintings):
            raise RefusalError(f"Weights must hold one number for each painting, and there are {len(paintings)}.")
        return list(zip(paintings, shares, strict=True))

    def _shares(self) -> list[float]:
        try:
            return [float(share) for share in (self.weights or "").replace(",", " ").split()]
        except ValueError:
            raise RefusalError(WRONG_WEIGHTS) from None


class StyleSave(Request):
    """Keep an attached painting as a named style for everyone here"""

    # A job, because only the worker decodes pictures: it proves the file sound and makes the list's picture.
    name: ClassVar = "style save"
    example: ClassVar = "water lilies"
    free_text: ClassVar = "title"

    title: Annotated[str, Field(max_length=STYLE_NAME_LENGTH, description="The name to find it by")]
    painting: Annotated[str, Field(description="The picture whose style to keep"), Kind.PICTURE]
    artist: Annotated[str | None, Field(max_length=100, description="Who to credit on each result")] = None


class StyleList(Command):
    """Show the saved and built-in styles"""

    name: ClassVar = "style list"
    free_text: ClassVar = "page"

    page: Annotated[int, Field(ge=1, le=100, description="Which page of the list")] = 1


class StyleDelete(Command):
    """Delete a style that you saved"""

    name: ClassVar = "style delete"
    free_text: ClassVar = "style"

    style: Annotated[str, Field(max_length=STYLE_NAME_LENGTH, description="The style to delete"), Kind.STYLE]


class StyleFeature(Command):
    """Start a challenge: make a style this channel's default"""

    name: ClassVar = "style feature"
    example: ClassVar = "starry night"
    free_text: ClassVar = "style"
    for_moderators: ClassVar = True

    style: Annotated[
        str | None,
        Field(max_length=STYLE_NAME_LENGTH, description="The style to feature; leave out to end the challenge"),
        Kind.STYLE,
    ] = None


class Gallery(Request):
    """Post a sheet of the entries to this channel's challenge"""

    name: ClassVar = "gallery"

    style: str | None = None
    entries: tuple[str, ...] = ()
    entrants: tuple[str, ...] = ()

    def references(self) -> set[str]:
        return set(self.entries)
