"""The user's crontab. Only lines that end with our mark are ever changed, and the rest are kept byte for byte."""

import os
import subprocess
from collections.abc import Sequence

from supervisor.model.errors import RigError
from supervisor.model.text import tail


def run(argument: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            ["crontab", argument], input=given, capture_output=True, env={**os.environ, "LC_ALL": "C"}, timeout=30
        )
    except FileNotFoundError:
        raise RigError("crontab is not on the PATH. Install cron (sudo apt-get install cron).") from None
    except subprocess.TimeoutExpired:
        raise RigError("crontab did not answer within 30 seconds. Try: crontab -l") from None


def read() -> list[str]:
    """A crontab that cannot be read is not an empty one, or writing would wipe it."""
    done = run("-l")
    if done.returncode and b"no crontab for" not in done.stderr:
        raise RigError(f"`crontab -l` failed, so nothing was changed: {tail(os.fsdecode(done.stderr), 3)}")
    return os.fsdecode(done.stdout).removesuffix("\n").split("\n") if done.stdout else []


def marked(mark: str) -> list[str]:
    return [line for line in read() if line.rstrip().endswith(mark)]


def replace(mark: str, entries: Sequence[str]) -> None:
    before = read()
    after = [*(line for line in before if not line.rstrip().endswith(mark)), *(f"{entry} {mark}" for entry in entries)]
    if after != before and (done := run("-", os.fsencode("".join(f"{line}\n" for line in after)))).returncode:
        raise RigError(f"crontab refused the change: {tail(os.fsdecode(done.stderr), 3)}")
