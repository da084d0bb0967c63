"""Measures of edited faces."""

import numpy as np
import torch


def difference(first, second, box=None):
    """The mean absolute difference of two pictures, or of one box of them, in levels of 255."""
    first, second = (np.asarray(picture.crop(box), dtype=float) for picture in (first, second))
    return np.abs(first - second).mean()


def leaning(editor, picture, text, other):
    """Positive where CLIP finds the picture nearer to `text` than to `other`."""
    said = editor.kit.clip.read([text, other])
    pixels = torch.tensor(np.asarray(picture.resize((224, 224))), device=said.device).permute(2, 0, 1)[None]
    return (editor.kit.clip.see(pixels / 127.5 - 1)[0] @ (said[0] - said[1])).item()
