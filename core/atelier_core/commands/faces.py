"""The commands that draw and edit faces."""

from typing import Annotated, ClassVar

from pydantic import Field

from atelier_core.commands.base import Artwork, SeededArtwork
from atelier_core.commands.stylize import MAX_STRENGTH

PROMPT_LENGTH = 1000


class Edit(SeededArtwork):
    """Change a face as you describe"""

    name: ClassVar = "edit"
    example: ClassVar = "A really sad face"
    free_text: ClassVar = "prompt"
    needs_faces: ClassVar = True
    stored_fields: ClassVar = ("start",)

    prompt: Annotated[
        str, Field(max_length=PROMPT_LENGTH, description="The change, best in English, such as “A really sad face”")
    ]
    strength: Annotated[
        float, Field(ge=0, le=MAX_STRENGTH, description="How far to go: 0 changes nothing, 1 is usual, 2 is extreme")
    ] = 1.0

    start: str | None = None
    """An earlier result's state: its face is edited, and not the seed's."""


class Face(SeededArtwork):
    """Draw a new face from words, ready to edit"""

    name: ClassVar = "face"
    example: ClassVar = "an old sailor with a white beard"
    free_text: ClassVar = "prompt"
    needs_faces: ClassVar = True

    prompt: Annotated[str, Field(max_length=PROMPT_LENGTH, description="Who to draw, best in English")]


class Morph(Artwork):
    """Melt one face into another, as a GIF and a video"""

    name: ClassVar = "morph"
    example: ClassVar = "first=7 second=#12"
    needs_faces: ClassVar = True
    stored_fields: ClassVar = ("first_state", "second_state")

    first: Annotated[str, Field(max_length=20, description="A seed such as 7, or a result's number such as #12")]
    second: Annotated[str, Field(max_length=20, description="The face to end on: a seed, or a result's number")]

    first_state: str | None = None
    second_state: str | None = None


class Video(Artwork):
    """Film an edit as it goes from before to after"""

    name: ClassVar = "video"
    needs_faces: ClassVar = True
    stored_fields: ClassVar = ("state",)

    state: str
