import ctypes
import platform


def give_back_memory() -> None:
    """glibc keeps freed blocks that lie between live ones, and jobs of ever new shapes would make it keep ever more."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
