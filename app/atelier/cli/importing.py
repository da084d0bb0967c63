import gc
import signal
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing() -> Iterator[None]:
    """For the command line's slow imports, whose many objects live as long as the process.

    The collector would walk them all again and again: during the import, in the middle of jobs, and at exit.
    Ctrl-C ends the process outright, because libraries turn a KeyboardInterrupt in their import into other errors.
    """
    handler = signal.getsignal(signal.SIGINT)
    if handler is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        signal.signal(signal.SIGINT, handler)
