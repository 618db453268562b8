"""The CPU that archiving a real CLI's transcript takes, against the last release's code on the same bytes."""

import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from supervisor import runtimes
from supervisor.seats import transcript
from tests.bench import recording
from tests.support import installs

ROUNDS = 7
TARGET = 1 / 30


def moved_aside(folder, data):
    path = Path(tempfile.mkdtemp(dir=folder), "transcript")
    transcript.previous(path).write_bytes(data)
    return path


def ours(path):
    began = time.process_time()
    transcript.archive_previous(path)
    return time.process_time() - began


def released(source, path):
    """As the release does it, in a process of its own."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-m", transcript.__name__, path, path.with_name("none")], cwd=source, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def marks_in(path):
    text = "\n".join(transcript.read(path))
    return {mark for mark in recording.marks() if mark in text}


def measure():
    with tempfile.TemporaryDirectory() as folder:
        source = installs.released_source(Path(folder, "release"))
        for runtime in runtimes.AGENTS:
            recorded = recording.record(runtime)
            data = (recorded.start + recorded.turns) * (1 + transcript.FILE_BYTES // len(recorded.turns))
            paths = [(moved_aside(folder, data), moved_aside(folder, data)) for _ in range(ROUNDS)]
            # They alternate, since the speed of a shared core changes from one second to the next.
            times = [(ours(first), released(source, second)) for first, second in paths]
            now, before = map(statistics.median, zip(*times, strict=True))
            kept, kept_before = map(marks_in, paths[0])
            assert kept >= kept_before, f"{runtime}: lost {kept_before - kept}"
            detail = (
                f"{now * 1000:.0f} ms against {before:.1f} s, or 1/{before / now:.0f}, for {len(data) / 1e6:.1f} MB"
            )
            detail += f"; {len(kept)} marked lines kept, against {len(kept_before)}"
            yield f"CPU to archive {runtime} / a 30th of the release's", now / before / TARGET, 1, detail
