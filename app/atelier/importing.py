import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing() -> Iterator[None]:
    """For importing torch, whose many objects live as long as the process.

    Otherwise the collector walks them all again and again: during the import, in the middle of jobs, and at exit.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
