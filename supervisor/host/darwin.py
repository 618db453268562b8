"""What macOS knows of a process and psutil does not pass on. The layouts are in xnu's proc_info.h and resource.h."""

import ctypes
import struct
from functools import cache

PROC_PIDLISTFDS = 1
PROC_PIDTBSDINFO = 3
RUSAGE_INFO_V1 = 1
SOCKET = 2
PIPE = 6
PROC_FDINFO = struct.Struct("=iI")  # A descriptor and its type.
PROC_BSDINFO = struct.Struct("=120xQQ")  # It ends with the start, in seconds and microseconds.
RUSAGE_INFO = struct.Struct("=96xQQ32x")  # Of it, only the children's user and system time.
MOST_DESCRIPTORS = 256


@cache
def _system() -> ctypes.CDLL:
    return ctypes.CDLL("/usr/lib/libSystem.B.dylib")


def _ask(pid: int, flavour: int, size: int) -> bytes:
    """Return one kind of information about a process, from `proc_pidinfo`."""
    answer = ctypes.create_string_buffer(size)
    filled = _system().proc_pidinfo(pid, flavour, ctypes.c_uint64(0), answer, size)
    if filled <= 0:
        raise ProcessLookupError(pid)
    return answer.raw[:filled]


def started_at(pid: int) -> float:
    """Return when a process started. psutil's figure moves when the clock is corrected."""
    seconds, microseconds = PROC_BSDINFO.unpack(_ask(pid, PROC_PIDTBSDINFO, PROC_BSDINFO.size))
    return float(seconds + microseconds / 1e6)


def reads_a_pipe(pid: int) -> bool:
    listing = _ask(pid, PROC_PIDLISTFDS, MOST_DESCRIPTORS * PROC_FDINFO.size)
    return dict(PROC_FDINFO.iter_unpack(listing)).get(0) in (SOCKET, PIPE)


def childrens_time(pid: int) -> float:
    """Return the seconds of CPU used by the children that a process has reaped. psutil gives 0 for these."""
    usage = ctypes.create_string_buffer(RUSAGE_INFO.size)
    timebase = (ctypes.c_uint32 * 2)()
    if _system().proc_pid_rusage(pid, RUSAGE_INFO_V1, usage):
        raise ProcessLookupError(pid)
    _system().mach_timebase_info(timebase)  # A tick is a nanosecond only on Intel.
    return float(sum(RUSAGE_INFO.unpack(usage.raw)) * timebase[0] / timebase[1] / 1e9)
