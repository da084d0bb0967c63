"""Pictures that nothing was tuned to: scikit-image's, as they are and enlarged to 12 megapixels with grain."""

import io
import uuid
from functools import cache

import numpy as np
from PIL import Image, ImageOps
from skimage import data

SOURCES = {
    "photo": lambda: data.stereo_motorcycle()[0],
    "painting": data.immunohistochemistry,
    "portrait": data.astronaut,
}
LARGE_SIZE = (4000, 3000)


def is_picture(value):
    return isinstance(value, str) and value.endswith(".jpg")


def jpeg(name):
    """Such as "photo.jpg" or "large-photo.jpg". Its bytes are new each time, so nothing kept about it is found."""
    saved = io.BytesIO()
    _picture(name.removesuffix(".jpg")).save(saved, "JPEG", quality=92, comment=uuid.uuid4().hex)
    return saved.getvalue()


@cache
def _picture(name):
    picture = Image.fromarray(SOURCES[name.removeprefix("large-")]())
    if not name.startswith("large-"):
        return picture
    enlarged = np.asarray(ImageOps.fit(picture, LARGE_SIZE, centering=(0.5, 0)))
    grain = np.random.default_rng(0).integers(-4, 5, (*enlarged.shape[:2], 1), np.int16)
    return Image.fromarray((enlarged + grain).clip(0, 255).astype(np.uint8))
