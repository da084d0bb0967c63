"""Progress reports of training."""

from PIL import Image

from atelier_engine.run import Progress


def counted(fraction: float, **losses: float) -> Progress:
    """A report from a stage that has no picture to show."""
    return Progress(fraction, lambda: losses, lambda side: Image.new("RGB", (side, side), "grey"))
