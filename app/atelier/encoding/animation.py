"""GIFs that loop, rest on their last frame and do not flicker."""

import io
import math
from collections.abc import Sequence

from PIL import Image

from atelier.encoding.frames import flattened, shrunk
from atelier.encoding.palette import indexed
from atelier.encoding.provenance import marked_gif

GIF_BYTES = 4_000_000
FEWEST_FRAMES = 8
PLAY_MS = 2000
FIRST_FRAME_MS = 500
REST_MS = 2000


def encode_gif(frames: Sequence[Image.Image], max_bytes: int = GIF_BYTES, *, generated: bool = False) -> bytes:
    """A GIF of the last frame's size. To fit `max_bytes` it first loses frames, and then pixels."""
    if not frames:
        raise ValueError("A GIF needs at least one frame.")
    size = frames[-1].size
    while True:
        data = marked_gif(_encode([flattened(frame).resize(size) for frame in frames]), generated=generated)
        if len(data) <= max_bytes:
            return data
        if max(size) == 1:
            raise ValueError(f"No GIF fits in {max_bytes} bytes.")
        share = 0.95 * max_bytes / len(data)
        if len(frames) > FEWEST_FRAMES:
            count = max(FEWEST_FRAMES, int(len(frames) * share))
            frames = [frames[round(index * (len(frames) - 1) / (count - 1))] for index in range(count)]
        else:
            size = shrunk(frames[-1], int(max(size) * math.sqrt(share))).size


def _encode(frames: Sequence[Image.Image]) -> bytes:
    # GIF counts in hundredths of a second, and browsers slow down frames under 20 ms.
    durations = [min(max(round(PLAY_MS // len(frames), -1), 20), 250)] * len(frames)
    durations[0], durations[-1] = FIRST_FRAME_MS, REST_MS
    first, *rest = indexed(frames)
    file = io.BytesIO()
    first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0, optimize=False)
    return file.getvalue()
