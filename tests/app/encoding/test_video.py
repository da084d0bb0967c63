import io
from functools import partial

import av
import pytest
from PIL import Image

from atelier.encoding.video import REST_FRAMES, encode_mp4
from tests.support.picture_files import quarters, shows_quarters

film = partial(encode_mp4, generated=True)


def decoded(video):
    with av.open(io.BytesIO(video)) as container:
        assert container.streams.video[0].cctx.colorspace == 1  # BT.709
        # Unless it is given two different spaces, PyAV decodes as BT.601 whatever the video says.
        return [frame.to_image(src_colorspace="ITU709", dst_colorspace="ITU601") for frame in container.decode(video=0)]


def test_a_video_is_what_chat_clients_play_inline():
    video = film(quarters() for _ in range(45))
    assert video.index(b"moov") < video.index(b"mdat")
    with av.open(io.BytesIO(video)) as container:
        stream = container.streams.video[0]
        assert (stream.cctx.name, stream.cctx.pix_fmt, stream.average_rate) == ("h264", "yuv420p", 30)
        assert container.duration / av.time_base == pytest.approx(2.5)


def test_frames_keep_their_order_and_the_last_one_rests():
    frames = decoded(film([Image.new("RGB", (32, 32), (grey,) * 3) for grey in (0, 100, 255)]))
    assert [frame.getpixel((9, 9))[1] for frame in frames] == pytest.approx([0, 100, 255] + [255] * REST_FRAMES, abs=3)


@pytest.mark.parametrize(
    ("size", "even_size"), [((96, 64), (96, 64)), ((97, 63), (98, 64)), ((1281, 721), (1282, 722))]
)
def test_any_size_plays_in_true_colours(size, even_size):
    frames = decoded(film([quarters(*size), quarters(40, 40).convert("RGBA")]))
    assert [frame.size for frame in frames] == [even_size] * (2 + REST_FRAMES)
    assert all(shows_quarters(frame, tolerance=5) for frame in frames[:2])


def test_the_index_has_room_for_a_long_video():
    video = film(Image.new("RGB", (1, 1), (step % 256, 0, 0)) for step in range(3000 - REST_FRAMES))
    with av.open(io.BytesIO(video)) as container:
        assert container.streams.video[0].frames == 3000


@pytest.mark.parametrize(
    ("generated", "kind"), [(True, b"/trainedAlgorithmicMedia"), (False, b"/compositeWithTrainedAlgorithmicMedia")]
)
def test_a_video_is_marked_in_a_box_of_its_own(generated, kind):
    video, boxes = encode_mp4([quarters()], generated=generated), {}
    while video:
        size = int.from_bytes(video[:4])
        assert size <= len(video)
        boxes[video[4:8]], video = video[8:size], video[size:]
    assert kind in boxes[b"uuid"]


def test_no_frames_is_an_error():
    with pytest.raises(ValueError, match="one frame"):
        film([])
