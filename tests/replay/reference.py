"""The verdict of a fresh clone. Of rig it uses only the choice of commands, and the counts for the report."""

import shutil
import subprocess
from typing import NamedTuple

from supervisor.rules.tally import Tally, count
from supervisor.spec import detect

PASS = "pass"
FAIL = "fail"
NO_CHECK = "no check"
SECONDS = 1800


class Verdict(NamedTuple):
    word: str
    tests: Tally | None = None
    output: str = ""


def commands(world, clone):
    names = world.run("git", "ls-files", "-z", cwd=clone).stdout.split("\0")[:-1]
    found = detect.commands(detect.Project(names, lambda name: (clone / name).read_text(errors="replace")))
    return detect.script(found.setups), detect.script(found.checks)


def shell(command, clone, env):
    """As someone who works in that clone would run it, with its `.venv` first on the PATH."""
    return subprocess.run(
        ["sh", "-c", command],
        cwd=clone,
        env=env | {"PATH": f"{clone}/.venv/bin:{env['PATH']}"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        timeout=SECONDS,
    )


def verdict(world, env, upstream, commit):
    clone = world.root / f"fresh-{commit[:12]}"
    upstream.git("branch", "-f", "replay-fresh", commit)
    world.git("clone", "-q", "--recurse-submodules", "-b", "replay-fresh", upstream.path, clone, cwd=world.root)
    try:
        setup, check = commands(world, clone)
        if not check:
            return Verdict(NO_CHECK)
        done = shell(setup or "true", clone, env)
        if done.returncode == 0:
            done = shell(check, clone, env)
        return Verdict(FAIL if done.returncode else PASS, count(done.stdout), done.stdout)
    finally:
        shutil.rmtree(clone)
