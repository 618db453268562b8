"""Everything that a seat's pane has printed, across all its launches.

tmux appends raw output to one file. Most of that is spinners, so when the file has grown it is moved aside, replayed,
and added to an archive as plain lines. The supervisor does that; while it is down, the pane's own pipe script does.
"""

import json
import os
import re
import shlex
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any

from supervisor.host import files
from supervisor.host.home import Home
from supervisor.model.seats import Launch
from supervisor.model.text import clean, iso
from supervisor.rules.progress import mask

if TYPE_CHECKING:
    from supervisor.host.terminal_log import Reader

FILE_BYTES = 1 << 20
MAX_REPLAYED = 4 << 20  # Of a flood, only the end is kept.
ARCHIVE_BYTES = 8 << 20
FLOOD = 1 << 18
LONGEST_HELD = 1 << 16
LAUNCH = re.compile(rb"\x1b\]rig;([ -~]*)\x07")
Hide = Callable[[str], str]
# Each passes on what it reads at once, and stops after at most 256 reads. Apple's dd would hold back a part of a block
# when it has a count. Apple's tee writes to its file first, and so loses nothing as it ends, which GNU's would.
COPY = 'LC_ALL=C dd bs=8192 count=256 2>&1 >>"$raw"'
COPY_ON_MACOS = 'tee -a "$raw" 2>/dev/null | LC_ALL=C dd bs=8192 count=256 2>&1 >/dev/null'
# Shell, because there is one for each pane. The archiving is not waited for, or tmux would keep a flood in its memory.
PIPE_SCRIPT = """PATH=/usr/bin:/bin:$PATH
raw={raw} aside={aside}
while :; do
    said=$({copy}) || sleep 1
    case $said in "0+0 "*) exit ;; *" records in"*) ;; *) exit ;; esac
    [ $(($(wc -c <"$raw"))) -gt {most} ] || continue
    if [ -e "$aside" ]; then
        printf '\\033]rig;--- some output came too fast to keep ---\\007' >"$raw.end"
        tail -c {kept} "$raw" | tail -n +2 >>"$raw.end"  # From a whole line, as half a secret would not be masked.
        mv -f "$raw.end" "$raw"
    else
        mv "$raw" "$aside" && : >>"$raw"
    fi
    if ! kill -0 "${{archiver:-none}}" 2>/dev/null; then
        {archive} </dev/null >/dev/null 2>&1 &
        archiver=$!
    fi
done
"""


def _new_reader() -> "Reader":
    from supervisor.host.terminal_log import Reader  # It loads a terminal emulator, which few callers need.

    return Reader()


def _masked(lines: list[str], hide: Hide) -> list[str]:
    """Mask lines all together, because a secret may have been wrapped over several."""
    return hide("\n".join(lines)).split("\n") if lines else []


def previous(path: Path) -> Path:
    """Return where a raw file is put while it waits to be archived."""
    return path.with_suffix(".1")


def write_pipe_script(home: Home, seat: str) -> Path:
    """Write the script that tmux gives the pane's output to."""
    path = home.transcript(seat)
    script = home.seat(seat) / "scribe.sh"
    text = PIPE_SCRIPT.format(
        raw=shlex.quote(str(path)),
        aside=shlex.quote(str(previous(path))),
        copy=COPY_ON_MACOS if sys.platform == "darwin" else COPY,
        most=2 * FILE_BYTES,
        kept=FILE_BYTES,
        archive=shlex.join([str(home.python), "-EP", "-m", "supervisor.seats.archiver", str(home.root), seat]),
    )
    files.update(script, text)
    return script


def archive(path: Path) -> dict[str, Any]:
    """Read the archive: its `lines`, the `screen` that they left, and which raw file it last `took` in."""
    try:
        return dict(json.loads(path.with_suffix(".json").read_bytes()))
    except FileNotFoundError:
        return {"lines": [], "screen": "", "took": None}


def _identity(path: Path) -> list[int] | None:
    try:
        status = path.stat()
        return [status.st_ino, status.st_mtime_ns]
    except FileNotFoundError:
        return None


def needs_rotating(path: Path) -> bool:
    return size_of(path) > FILE_BYTES or previous(path).exists()


def rotate(path: Path, hide: Hide, reopen: Callable[[], None]) -> None:
    """Move the raw file aside, have tmux `reopen` it, and archive it. Each step can be repeated after a crash."""
    if not previous(path).exists():
        path.rename(previous(path))
    reopen()
    archive_previous(path, hide)


def archive_previous(path: Path, hide: Hide = str) -> None:
    """Add the raw file that was moved aside to the archive, and delete it."""
    with files.locked(path.with_suffix(".lock")):  # The supervisor and the pipe script may both have begun.
        if previous(path).exists():
            _add_to_archive(path, hide)


def _add_to_archive(path: Path, hide: Hide) -> None:
    old = archive(path)
    identity = _identity(previous(path))
    if old["took"] != identity:
        reader = _new_reader()
        skipped = size_of(previous(path)) - MAX_REPLAYED
        reader.feed(old["screen"].encode())
        data = files.last_bytes(previous(path), MAX_REPLAYED)
        if skipped > 0:
            reader.start_over(f"--- {skipped:,} bytes came too fast to keep ---")
            data = _from_next_line(data)
        _feed(reader, data)
        lines = _masked([*old["lines"], *reader.terminal.kept], hide)
        sizes = accumulate(len(line) + 4 for line in reversed(lines))
        lines_that_fit = sum(size <= ARCHIVE_BYTES for size in sizes)
        new = {"lines": lines[len(lines) - lines_that_fit :], "screen": reader.terminal.redraw(), "took": identity}
        files.write(path.with_suffix(".json"), json.dumps(new, ensure_ascii=False))
    previous(path).unlink(missing_ok=True)


def mark_launch(path: Path, launch: Launch) -> None:
    """Write the heading that a new launch gets in the transcript."""
    how = "resumed" if launch.resumed else "started"
    with path.open("ab") as file:
        file.write(f"\x1b]rig;--- {how} {iso(launch.started_at)} ({launch.cause}) ---\x07".encode())


def _last_bytes(path: Path, size: int) -> bytes:
    data = files.last_bytes(path, size)
    return files.last_bytes(previous(path), size - len(data)) + data


def _feed(reader: "Reader", data: bytes) -> None:
    first, *rest = LAUNCH.split(data)
    reader.feed(first)
    for heading, output in zip(rest[::2], rest[1::2], strict=True):
        reader.start_over(heading.decode())
        reader.feed(output)


def _replay(path: Path, tail: int | None) -> "Reader":
    """Replay a transcript.

    For a `tail` it starts near the end and goes back only as far as it must.
    """
    size = 1 << 17 if tail is not None else 2 * MAX_REPLAYED
    while True:
        reader = _new_reader()
        data = _last_bytes(path, size)
        if len(data) < size or size >= 2 * MAX_REPLAYED:
            old = archive(path)
            if (old["took"] and old["took"] == _identity(previous(path))) or not previous(path).exists():
                data = files.last_bytes(path, size)  # It may have been archived a moment ago.
            reader.terminal.kept = old["lines"]
            _feed(reader, old["screen"].encode() + data)
            return reader
        _feed(reader, data)
        # Lines from the first screenful may be missing whatever was drawn before the starting point.
        if tail is not None and len(reader.lines()) > tail + 60:
            return reader
        size *= 4


def read(path: Path, tail: int | None = None, hide: Hide = str) -> list[str]:
    """Return a transcript's lines, or only its last ones."""
    lines = _masked([clean(line) for line in _replay(path, tail).lines()], hide)
    return lines if tail is None else lines[max(0, len(lines) - tail) :]


def end_of(path: Path) -> tuple[int, int]:
    """Return which raw file is being written, and its size."""
    return _inode(path), size_of(path)


def _inode(path: Path) -> int:
    identity = _identity(path)
    return identity[0] if identity else 0


def after(path: Path, place: tuple[int, int]) -> tuple[bytes, tuple[int, int]]:
    """Return the raw output since an earlier `end_of`, and the new end. What was archived meanwhile is left out."""
    old_inode, old_size = place
    inode, size = end_of(path)
    aside_inode, aside_size = end_of(previous(path))
    start = 0
    data = b""
    if old_inode == inode and old_size <= size:
        start = old_size
    elif old_inode in (aside_inode, 0):
        data = _between(previous(path), old_size, aside_size)
    data += _between(path, start, size)
    if len(data) >= FILE_BYTES:
        data = _from_next_line(data[-FILE_BYTES:])
    # In a flood the end may be half a line, which is left for the next time.
    unfinished = len(data) - data.rfind(b"\n") - 1
    if len(data) > FLOOD and 0 < unfinished <= min(LONGEST_HELD, size - start):
        return data[:-unfinished], (inode, size - unfinished)
    return data, (inode, size)


def _between(path: Path, start: int, end: int) -> bytes:
    """Read a part of a file, or only the end of a long part."""
    start = max(start, end - FILE_BYTES)
    with suppress(FileNotFoundError), path.open("rb") as file:
        file.seek(start)
        return file.read(max(0, end - start))
    return b""


def _from_next_line(data: bytes) -> bytes:
    """Drop the part of a line that follows a cut, since half of a secret would not be masked."""
    return data[data.find(b"\n", 0, LONGEST_HELD) + 1 :]


def plain(data: bytes) -> str:
    """Return the text that a piece of raw output draws."""
    if not data:
        return ""
    reader = _new_reader()
    _feed(reader, data)
    return "\n".join(reader.lines())


def follow(path: Path, tail: int, hide: Hide = str) -> Iterator[str]:
    """Yield a transcript's last lines, and then each new one."""
    arriving = _appended(path)
    next(arriving)
    reader = _replay(path, tail)
    lines = _masked(reader.lines(), hide)
    yield from lines[max(0, len(lines) - tail) :]
    for data in filter(None, arriving):
        del reader.terminal.kept[:-100]
        before = _masked(reader.lines(), hide)
        _feed(reader, data)
        yield from added(before, _masked(reader.lines(), hide))


def added(before: list[str], lines: list[str]) -> Iterator[str]:
    """Yield the lines that are new, and not merely drawn again."""
    for change, start, end, new_start, new_end in SequenceMatcher(None, before, lines, False).get_opcodes():
        redrawn = {mask(line) for line in before[start:end]}
        if change != "equal":
            yield from (clean(line) for line in lines[new_start:new_end] if mask(line) not in redrawn)


class Monitor:
    """The pane as it stands, from the file alone. Each look replays only what has been added."""

    def __init__(self, path: Path, hide: Hide = str) -> None:
        self.path = path
        self.hide = hide
        self.reader: Reader | None = None
        self.read_to = (0, 0)  # Which file, and how far.

    def look(self, most: int) -> list[str]:
        """Return the pane's last lines."""
        old_inode, old_size = self.read_to
        inode, size = end_of(self.path)
        if self.reader and inode == old_inode and 0 <= size - old_size < FILE_BYTES // 8:
            _feed(self.reader, _between(self.path, old_size, size))
        else:
            self.reader = _replay(self.path, most)
            size = size_of(self.path)
        self.read_to = (inode, size)
        terminal = self.reader.terminal
        del terminal.kept[:-most]
        return _masked([clean(line) for line in (*terminal.kept, *terminal.shown)], self.hide)[-most:]


def _appended(path: Path) -> Iterator[bytes]:
    """Yield what is added from now on. The open file is read to its end even when it has been moved aside."""
    start = os.SEEK_END
    while True:
        with suppress(FileNotFoundError), path.open("rb") as file:
            file.seek(0, start)
            moved = False
            while not moved:
                moved = _inode(path) != os.fstat(file.fileno()).st_ino
                yield b""
                time.sleep(0.2)
                yield file.read()
        start = os.SEEK_SET
        yield b""
        time.sleep(0.2)


def size_of(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0
