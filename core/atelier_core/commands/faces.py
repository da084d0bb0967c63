"""The commands that draw and edit faces."""

import re
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from atelier_core.commands.base import MAX_SEED, Artwork, SeededArtwork
from atelier_core.commands.options import ADVANCED, Kind
from atelier_core.commands.stylize import MAX_STRENGTH
from atelier_core.errors import RefusalError

PROMPT_LENGTH = 1000
SLIDERS = ("age", "smile", "gender", "glasses", "beard", "turn")
USUAL_STEPS, TUTORIAL_STEPS = 12, 150
USUAL_GROUP = 4
"""Only the worker can count a photo's faces."""
Slider = Annotated[float, Field(ge=-2, le=2)]
Share = Annotated[float, Field(ge=0, le=1)]


def job_number(text: str) -> int:
    if not (match := re.fullmatch(r"(?:# ?)?([0-9]{1,10})", text)) or int(match[1]) > MAX_SEED:
        raise RefusalError(f"“{text[:20]}” is not a number such as 7, or a result's number such as #12.")
    return int(match[1])


class Edit(SeededArtwork):
    """Change a face as you describe"""

    name: ClassVar = "edit"
    example: ClassVar = "A really sad face"
    free_text: ClassVar = "prompt"
    needs_faces: ClassVar = True
    stored_fields: ClassVar = ("start",)

    prompt: Annotated[
        str, Field(max_length=PROMPT_LENGTH, description="The change, best in English, such as “A really sad face”")
    ] = ""
    photo: Annotated[
        str | None, Field(description="Your own portrait; without one, a face is drawn for you"), Kind.PICTURE
    ] = None
    strength: Annotated[
        float, Field(ge=0, le=MAX_STRENGTH, description="How far to go: 0 changes nothing, 1 is usual, 2 is extreme")
    ] = 1.0

    face: Annotated[
        str | None, Field(max_length=10, description="In a group photo: which face, counted from the left, or all")
    ] = None
    age: Annotated[Slider, Field(description="Younger (−2) to older (2)")] = 0.0
    smile: Annotated[Slider, Field(description="Serious (−2) to a big smile (2)")] = 0.0
    gender: Annotated[Slider, Field(description="More feminine (−2) to more masculine (2)")] = 0.0
    glasses: Annotated[Slider, Field(description="No glasses (−2) to heavy frames (2)")] = 0.0
    beard: Annotated[Slider, Field(description="Clean-shaven (−2) to a full beard (2)")] = 0.0
    turn: Annotated[Slider, Field(description="Turn the head to the picture's left (−2) or right (2)")] = 0.0

    method: Annotated[
        Literal["auto", "optimise", "direction", "mapper"],
        Field(description="StyleCLIP's method; auto picks the best for the prompt"),
        ADVANCED,
    ] = "auto"
    region: Annotated[
        Literal[
            "auto",
            "picture",
            "background",
            "person",
            "hair",
            "face",
            "eyes",
            "nose",
            "jaw",
            "mouth",
            "skin",
            "cheeks",
            "lids",
            "irises",
            "lips",
        ],
        Field(description="What may change; auto reads it from the prompt"),
        ADVANCED,
    ] = "auto"
    truncation: Annotated[Share, Field(description="How far the seed's face is from the average"), ADVANCED] = 0.7
    direction: Annotated[
        str | None, Field(max_length=60, description="A slider that `atelier train direction` learned"), ADVANCED
    ] = None
    amount: Annotated[Slider, Field(description="How far to move along that direction"), ADVANCED] = 1.0
    neutral: Annotated[
        str | None, Field(max_length=PROMPT_LENGTH, description="What the face shows now, to lead away from"), ADVANCED
    ] = None
    disentanglement: Annotated[
        float, Field(ge=0, le=0.99, description="The share of channels that a global direction leaves alone"), ADVANCED
    ] = 0.2
    steps: Annotated[int | None, Field(ge=1, le=1000, description="Steps of optimisation"), ADVANCED] = None
    learning_rate: Annotated[float, Field(ge=0.001, le=1, description="Adam's rate at its peak"), ADVANCED] = 0.1
    ramp_up: Annotated[Share, Field(description="The share of the steps over which the rate rises"), ADVANCED] = 0.05
    ramp_down: Annotated[Share, Field(description="The share of the steps over which it falls"), ADVANCED] = 0.5
    l2_lambda: Annotated[Share, Field(description="The weight of staying near the first latent"), ADVANCED] = 0.005
    guided: Annotated[bool, Field(description="Turn off for the StyleCLIP tutorial's plain recipe"), ADVANCED] = True
    save_every: Annotated[
        int, Field(ge=0, le=1000, description="Keep a frame this often, for a video of the steps"), ADVANCED
    ] = 0

    start: str | None = None
    """An earlier result's state: its face is edited, and not the seed's."""

    @model_validator(mode="after")
    def _check_change(self) -> Self:
        if not (self.prompt or self.direction or any(getattr(self, slider) for slider in SLIDERS)):
            raise RefusalError("Say what to change, such as “A really sad face”, or set a slider such as age.")
        if self.face and not (self.photo and re.fullmatch(r"[1-9][0-9]?|all", self.face, re.IGNORECASE)):
            raise RefusalError("Face goes with a photo, and must be a number counted from the left, or all.")
        return self

    @property
    def chosen_face(self) -> int | Literal["all"] | None:
        return None if self.face is None else int(self.face) if self.face.isdigit() else "all"

    @property
    def effort(self) -> float:
        faces = USUAL_GROUP if self.chosen_face == "all" else 1
        steps = self.steps or (0 if self.guided else TUTORIAL_STEPS)
        return faces * (2 if self.photo else 1) * max(1, steps / USUAL_STEPS)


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

    @model_validator(mode="after")
    def _check_ends(self) -> Self:
        job_number(self.first), job_number(self.second)
        return self


class Video(Artwork):
    """Film an edit as it goes from before to after"""

    name: ClassVar = "video"
    needs_faces: ClassVar = True
    stored_fields: ClassVar = ("state", "photo")

    state: str
    photo: str | None = None
