"""The options of face edits and of new faces. Reading this module needs no torch."""

from dataclasses import dataclass
from typing import Literal

Method = Literal["auto", "optimise", "direction", "mapper"]
RegionName = Literal[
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
]

SLIDERS = ("age", "smile", "gender", "glasses", "beard", "turn")


@dataclass(frozen=True, kw_only=True)
class DrawOptions:
    prompt: str = ""
    """The face to draw, in English. Empty gives the seed's own face."""
    seed: int = 0
    """0 to 2**63 - 1. Another seed gives another face that fits the words."""


@dataclass(frozen=True, kw_only=True)
class EditOptions:
    prompt: str = ""
    """What to change, in English. It may be empty when a slider or a direction is set."""
    seed: int = 0
    """0 to 2**63 - 1. Fixes the face, unless the edit starts from an earlier result."""
    strength: float = 1.0
    """0 to 2. Scales the whole edit, sliders included; 0 gives the unedited face."""
    method: Method = "auto"
    """auto takes a trained mapper, or else the direction for make-up, glasses or a hat, or else optimises."""
    region: RegionName = "auto"
    """The part of the picture that the prompt may change. auto reads it from the prompt."""
    truncation: float = 0.7
    """0 to 1. How far the seed's face is from the average face; higher is more varied and less clean."""

    age: float = 0.0
    """-2 (younger) to 2 (older). At 0, each slider leaves the face alone."""
    smile: float = 0.0
    """-2 (serious) to 2 (a big smile)."""
    gender: float = 0.0
    """-2 (more feminine) to 2 (more masculine)."""
    glasses: float = 0.0
    """-2 (none) to 2 (heavy frames)."""
    beard: float = 0.0
    """-2 (clean-shaven) to 2 (a full beard)."""
    turn: float = 0.0
    """-2 (towards the picture's left) to 2 (towards its right)."""
    direction: str | None = None
    """The name of a direction that `atelier train direction` learned."""
    amount: float = 1.0
    """-2 to 2. How far to move along `direction`."""

    neutral: str | None = None
    """What the face shows now, such as "a happy face". The edit leads from this text to the prompt."""
    disentanglement: float = 0.2
    """0 to 0.99. The share of style channels, the least relevant first, that a global direction leaves alone."""

    steps: int | None = None
    """1 to 1000 steps of optimisation. None is 12, or the tutorial's 150 when not `guided`."""
    learning_rate: float = 0.1
    """0.001 to 1. The size of a step at the schedule's peak."""
    ramp_up: float = 0.05
    """0 to 1. The share of the steps over which the rate rises."""
    ramp_down: float = 0.5
    """0 to 1. The share of the steps, at the end, over which the rate falls along a cosine."""
    l2_lambda: float = 0.005
    """0 to 1. The weight of the latent's squared distance from where the optimiser began."""
    guided: bool = True
    """False runs the StyleCLIP tutorial's recipe: plain W, no first guess, and nothing held."""
    save_every: int = 0
    """0 to 1000. Above 0, the state keeps a frame each time this many steps pass, which its morph plays."""

    @property
    def leaves_the_method_open(self) -> bool:
        """Steps, saved frames and a neutral text each ask for the optimiser."""
        return self.method == "auto" and not (self.steps or self.save_every or self.neutral)
