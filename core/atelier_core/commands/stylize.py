"""The commands that paint, and those that keep a community's styles."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from atelier_core.commands.base import Command, Request, SeededArtwork
from atelier_core.commands.options import Kind

Quality = Literal["draft", "standard", "best"]
QUALITY_EFFORT: dict[Quality, float] = {"draft": 0.35, "standard": 1.0, "best": 4.0}
MIN_SIZE, USUAL_SIZE, MAX_SIZE = 64, 512, 4096
MAX_STRENGTH = 2.0
STYLE_NAME_LENGTH = 40


class Stylize(SeededArtwork):
    """Repaint your photo in the style of a painting that you attach, or of a named style"""

    name: ClassVar = "stylize"
    example: ClassVar = "starry night"
    free_text: ClassVar = "style"
    stored_fields: ClassVar = ("start",)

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

    credit: str | None = None
    painting_name: str | None = None
    largest_size: int = MAX_SIZE
    """The community's limit, which also holds for the size that the worker picks."""
    start: str | None = None
    """A finished result to go on from."""

    @property
    def effort(self) -> float:
        return QUALITY_EFFORT[self.quality] * ((self.size or USUAL_SIZE) / USUAL_SIZE) ** 2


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
