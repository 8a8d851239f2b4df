"""A faster setting of the C allocator, for processes that alzoo owns."""

import ctypes
import platform


def keep_freed_memory() -> None:
    """Tell glibc to reuse freed blocks. By default each feature map is mapped anew, and faults in page by page.

    This changes the whole process for good, so only the command line, a worker or a config's ``initialize`` calls it.
    """
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max, arena_max = -1, -4, -8
        for option, value in ((trim_threshold, 2**31 - 1), (mmap_max, 0), (arena_max, 1)):
            ctypes.CDLL(None).mallopt(option, value)
