"""Keeping a process small that lives for weeks and starts many short threads."""

import ctypes
import gc
import platform

M_ARENA_MAX = -8
COLLECT_AFTER = 5000  # New objects. A short command waits for ten times as many.


def keep_small() -> None:
    """Collect garbage sooner, and have all threads allocate from one heap. Call it before any thread starts.

    glibc gives threads up to eight heaps for each core, and each keeps the most that it has ever held. Python runs one
    thread at a time, so they gain nothing by it.
    """
    gc.freeze()  # What has been imported is never searched again.
    gc.set_threshold(COLLECT_AFTER)
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)
