"""What a caller may ask of a stylisation."""

from dataclasses import dataclass
from typing import Literal

Quality = Literal["draft", "standard", "best"]


@dataclass(frozen=True)
class StylizeOptions:
    size: int | None = None
    """The result's long side, 64 to 4096 px. None is 512 on a CPU, 768 on an Apple GPU and 1024 on CUDA."""
    quality: Quality = "standard"
    """Draft takes about a third of standard's time, and best about four times it."""
    strength: float = 1.0
    """0 to 2. At 0 the photo comes back as it is; above 1 its shapes give way to the painting's."""
    seed: int = 0
    """0 to 2**63 - 1. Another seed lays the strokes differently."""
    brush_size: float = 1.0
    """0.25 to 4. At 1 the strokes are as large, relative to the picture, as they are in the painting."""
    keep_colours: bool = False
    """Take the painting's brushwork and leave its palette."""
    smoothness: float = 1.0
    """0 to 10. Higher gives calmer, flatter paint, and lower more grain."""
    protect_faces: bool = False
    """Keep faces recognisable. Only this option needs the face detector."""

    loss: Literal["wasserstein", "gram"] = "wasserstein"
    """How the picture's feature statistics are compared with the painting's."""
    style_layers: str | None = None
    """Layers from relu1_1 to relu5_3, with optional weights: "relu1_1:4, relu2_1". None is relu1_1 to relu5_1."""
    content_layers: str | None = None
    """The layers that hold the photo's shapes, written the same way. None is relu4_2."""
    style_weight: float = 1.0
    """0 to 1000, a multiple of the usual weight of the style loss."""
    content_weight: float = 1.0
    """0 to 1000, a multiple of the usual weight of the content loss. At 0 the result is pure texture."""
    steps: int | None = None
    """1 to 5000 steps at each scale. None lets the quality decide."""
    scales: int | None = None
    """1 to 6, the most sizes to work through on the way up. None uses all; 1 is the classic single scale."""
    optimiser: Literal["lbfgs", "adam"] = "lbfgs"
    """L-BFGS gets further in the same number of steps; Adam needs less memory for long runs."""
    start_from: Literal["recoloured", "photo", "noise"] = "recoloured"
    """The first picture: the photo in the painting's colours, the photo as it is, or noise."""
