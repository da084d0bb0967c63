"""Suits glibc's allocator to pictures, which are large blocks that come and go quickly."""

import ctypes
import platform

TRIM_THRESHOLD, MMAP_THRESHOLD = -1, -3
"""Parameters of `mallopt`."""
REUSED_BYTES = 160 * 2**20
"""The generator's largest features fit in this, and a print-size picture does not."""

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def reuse_large_blocks() -> None:
    """By default each block over 32 MB comes fresh from the kernel, which can be a third of a quick edit's time."""
    if _glibc:
        _glibc.mallopt(MMAP_THRESHOLD, REUSED_BYTES)
        _glibc.mallopt(TRIM_THRESHOLD, 2 * REUSED_BYTES)


def give_back_memory() -> None:
    """glibc keeps freed blocks that lie between live ones, and jobs of ever new shapes would make it keep ever more."""
    if _glibc:
        _glibc.malloc_trim(0)
