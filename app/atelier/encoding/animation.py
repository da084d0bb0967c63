"""GIFs that loop, rest on their last frame and do not flicker."""

import io
import math
from collections.abc import Sequence

from PIL import Image

from atelier.encoding.frames import flattened, shrunk
from atelier.encoding.palette import indexed
from atelier.encoding.provenance import marked_gif

FILM_SIDE = 384
FILM_FRAMES = 16
FEWEST_FRAMES = 8
PLAY_MS = 2000
FIRST_FRAME_MS = 500
REST_MS = 2000


class Film:
    """A job's previews. However many are added, it keeps the first, the latest and an even spread between them."""

    def __init__(self) -> None:
        self._frames: list[Image.Image] = []
        self._added = 0
        self._stride = 1

    def __len__(self) -> int:
        return len(self._frames)

    def add(self, frame: Image.Image) -> None:
        """Previews are best asked for at `FILM_SIDE`; larger ones are shrunk to it."""
        if (self._added - 1) % self._stride:  # the last frame was kept only for being the latest
            self._frames.pop()
        if len(self._frames) == FILM_FRAMES:
            self._frames = self._frames[::2]
            self._stride *= 2
        self._frames.append(shrunk(flattened(frame), FILM_SIDE))
        self._added += 1

    def gif(self, max_bytes: int, *, generated: bool = False) -> bytes:
        return encode_gif(self._frames, max_bytes, generated=generated)


def encode_gif(frames: Sequence[Image.Image], max_bytes: int, *, generated: bool = False) -> bytes:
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
