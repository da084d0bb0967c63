"""Atelier: neural style transfer and face editing from words. Importing it loads neither torch nor any model."""

from typing import TYPE_CHECKING

from atelier_core.errors import RefusalError

if TYPE_CHECKING:
    from atelier.api import Artwork, Atelier

__all__ = ["Artwork", "Atelier", "RefusalError"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(name)
    from atelier import api

    return getattr(api, name)
