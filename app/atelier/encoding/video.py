"""MP4 videos that play inline in chat clients, browsers and phones."""

import io
import itertools
from collections.abc import Iterable

import av
import numpy as np
from av.video.reformatter import Colorspace
from PIL import Image

from atelier.encoding.frames import flattened
from atelier.encoding.provenance import marked_mp4

FRAMES_PER_SECOND, REST_FRAMES = 30, 30
BT_709, SRGB_TRANSFER, LIMITED_RANGE = 1, 13, 1
# FFmpeg's own faststart reopens the file by name. Room kept for the index puts it first too, for 3,000 frames or more.
INDEX_BYTES = 64 * 1024


def encode_mp4(frames: Iterable[Image.Image], *, generated: bool) -> bytes:
    """H.264 in yuv420p, at the first frame's size, resting on the last. Frames are taken one at a time."""
    frames = iter(frames)
    first = next(frames, None)
    if first is None:
        raise ValueError("A video needs at least one frame.")
    file = io.BytesIO()
    with av.open(file, "w", format="mp4", options={"moov_size": str(INDEX_BYTES)}) as container:
        stream = container.add_stream("libx264", rate=FRAMES_PER_SECOND, options={"crf": "18", "preset": "superfast"})
        codec = stream.cctx
        codec.width, codec.height = (side + side % 2 for side in first.size)
        codec.pix_fmt = "yuv420p"
        codec.colorspace, codec.color_primaries = BT_709, BT_709
        codec.color_trc, codec.color_range = SRGB_TRANSFER, LIMITED_RANGE
        for count, picture in enumerate(itertools.chain([first], frames)):
            frame = _to_yuv(picture.resize(first.size))
            frame.pts = count
            container.mux(stream.encode(frame))
        for rest in range(REST_FRAMES):
            frame.pts = count + 1 + rest
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return marked_mp4(file.getvalue(), generated=generated)


def _to_yuv(picture: Image.Image) -> av.VideoFrame:
    """yuv420p needs even sides, so an odd one repeats its last pixel."""
    pixels = np.pad(
        np.asarray(flattened(picture)), ((0, picture.height % 2), (0, picture.width % 2), (0, 0)), mode="edge"
    )
    return av.VideoFrame.from_ndarray(pixels, format="rgb24").reformat(
        format="yuv420p", dst_colorspace=Colorspace.ITU709
    )
