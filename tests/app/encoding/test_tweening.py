import numpy as np
from PIL import Image
from skimage import data

from atelier.encoding.tweening import tweened


def panned(pixels):
    return Image.fromarray(data.astronaut()[100:260, 150 + pixels : 342 + pixels])


def error(first, second):
    return np.abs(np.asarray(first, float) - np.asarray(second, float))[:, 16:-16].mean()


def test_a_moving_picture_moves_between_its_drawn_frames_and_does_not_fade():
    drawn = [panned(0), panned(8), panned(16)]
    frames = list(tweened(drawn, 4))
    assert frames[::4] == drawn
    for number, frame in enumerate(frames):
        assert error(frame, panned(2 * number)) < error(Image.blend(*drawn[:2], 0.5), panned(4)) / 10
