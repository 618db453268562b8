"""Holding off idle sleep. Closing a laptop's lid still puts it to sleep."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence

from supervisor.host import programs
from supervisor.model.text import tail

WHY = "Agents are at work, so idle sleep is held off"
FOR_EVER = ("sleep", str(2**31 - 1))
# The inhibitor and this shell end together: when the inhibitor fails, or when we close the pipe or are killed.
LEASH = '{ "$@"; kill 0; } </dev/null & read -r _; kill 0'
FAILS_WITHIN = 1.0
TRIAL_SECONDS = 10


def inhibitors(env: Mapping[str, str]) -> list[list[str]]:
    """List the installed commands that prevent sleep while the command after them runs, the best first."""
    if sys.platform == "darwin":
        known = [["caffeinate", "-i"]]
    else:
        # A desktop takes logind's `idle` to mean that the screen must not lock, and GNOME sleeps in spite of `sleep`.
        what = "sleep" if env.get("DISPLAY") or env.get("WAYLAND_DISPLAY") else "idle"
        known = [["systemd-inhibit", f"--what={what}", "--mode=block", "--who=rig", f"--why={WHY}"]]
        if "GNOME" in env.get("XDG_CURRENT_DESKTOP", ""):
            known.insert(0, ["gnome-session-inhibit", "--app-id", "rig", "--reason", WHY, "--inhibit", "suspend"])
    return [words for words in known if shutil.which(words[0], path=env.get("PATH"))]


def none_installed() -> str:
    return f"{'caffeinate' if sys.platform == 'darwin' else 'systemd-inhibit'} is not on the PATH"


def trial(words: Sequence[str], env: Mapping[str, str]) -> str:
    """Return why an inhibitor does not work, if it does not. GNOME's only complains, and runs the command anyway."""
    try:
        result = programs.run([*words, "true"], seconds=TRIAL_SECONDS, env=env)
    except OSError:
        return f"{words[0]} gave no answer"
    if result.status or result.errors.strip():
        return _complaint(words, result.errors)
    return ""


def _complaint(words: Sequence[str], errors: str) -> str:
    return f"{words[0]} failed: {tail(errors, 1).rstrip('.') or 'it gave no reason'}"


class Hold:
    """A running inhibitor. It is not run with sh, since it must end when our pipe to it closes."""

    def __init__(self) -> None:
        self.leash: subprocess.Popen[bytes] | None = None

    def is_held(self) -> bool:
        return self.leash is not None and self.leash.poll() is None

    def take(self, env: Mapping[str, str]) -> str:
        """Start holding off sleep, which takes a second. Return why it could not, if it could not."""
        error = none_installed()
        for words in inhibitors(env):
            self.release()
            with tempfile.TemporaryFile() as errors:
                leash = subprocess.Popen(
                    ["/bin/sh", "-c", LEASH, "sh", *words, *FOR_EVER],
                    cwd="/",
                    env=env,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=errors,
                    start_new_session=True,
                )
                self.leash = leash
                try:
                    leash.wait(FAILS_WITHIN)
                except subprocess.TimeoutExpired:
                    if not errors.tell():
                        return ""
                errors.seek(0)
                error = _complaint(words, errors.read().decode(errors="replace"))
        self.release()
        return error

    def release(self) -> None:
        leash = self.leash
        self.leash = None
        if leash:
            leash.communicate()
