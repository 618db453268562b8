"""The README's and the quickstart's commands, as they stand, with the real agent CLIs and the scripted model."""

import os
import shlex

import pytest

from tests.docs import pages
from tests.support import installs
from tests.support.world import ROOT, until

BUILD = "echo {0} >{0}.txt && git add . && git commit -qm {0} && rig done --summary 'Did it, and tried it'"
# What each screen shows, and the keys with which the pages say to leave it.
SCREENS = {"rig attach": ("impl-builder", ["C-b", "d"]), "rig console": ("Needs you", ["q"])}
# They would install into this checkout. What they then run is tests/demo/test_demo.py, and this suite.
INSTALLERS = ("scripts/rig demo", "scripts/test")
INSTALL = (
    "uv tool install .[all]"  # It needs a package index. See tests/end_to_end/test_install.py, which runs the demo too.
)


@pytest.fixture
def newcomer(world, model):
    """Has logged in to two CLIs, and has a project with a check. `rig` is not on the PATH yet."""
    world.repo = world.repo.rename(world.home / "my-project")
    world.commit({"package.json": '{"scripts": {"test": "test -f date.txt"}}'})
    world.use_agents(model, "claude", trusted=False)
    world.use_agents(model, "codex")
    model.on("fix the failing date test", run=BUILD.format("date"), api="anthropic")
    model.on("Build row", run=BUILD.format("quiet"), api="anthropic")
    model.on("Review row", run="rig approve --summary 'Read it'", api="responses")
    return world


def follow(world, page):
    """Runs each line from where the last `cd` led, starting in the clone. Yields the line and what it printed."""
    folder = ROOT
    for line in pages.shell_lines(page):
        words = shlex.split(line, comments=True)
        if " ".join(words) in INSTALLERS:
            assert os.access(ROOT / words[0], os.X_OK)
        elif " ".join(words) == INSTALL:
            installs.use(world, world.home / ".local/share/uv/tools/rig")
        elif words == ["rig", "demo"]:
            world.run(*words, "--help")
        elif words[0] == "cd":
            folder = world.run("sh", "-c", f"{line} && pwd", cwd=folder).stdout.strip()
        elif screen := SCREENS.get(" ".join(words[:2])):
            visit(world, words, *screen)
        else:
            yield " ".join(words), world.run("sh", "-c", line, cwd=folder).stdout


def visit(world, words, sign, keys):
    """In a terminal that is outside the team's tmux, as far as the command can tell."""
    name = words[1]
    screen = world.terminal(name, f"env -u TMUX {shlex.join(words)}; echo left with $?")
    until(lambda: sign in screen())
    for key in keys:  # One at a time, or tmux may take them for a paste.
        world.tmux("send-keys", "-t", f"={name}:", key)
    until(lambda: "left with 0" in screen())


@pytest.mark.essential
def test_the_readme(newcomer):
    for line, _ in follow(newcomer, ROOT / "README.md"):
        if line.startswith("rig send"):
            until(lambda: newcomer.on_trunk("date.txt"))
    assert "Rig-Reviewer: review-reviewer" in newcomer.git("log", "-1", "main")
    assert [rig["state"] for rig in newcomer.json("ps")] == ["down"]


@pytest.mark.slow
def test_the_quickstart(newcomer):
    page = pages.DOCS / "quickstart.md"
    printed = dict(follow(newcomer, page))
    (table,) = pages.fences(page, "text")
    for shown, real in zip(table.splitlines(), printed["rig ps --nodes"].splitlines(), strict=True):
        assert shown.replace("@shop", "@my-project").split()[:5] == real.split()[:5]
    assert "Merge row 1" in printed["git log --oneline -3"]
    assert "passed on the merged result" in printed["rig gate 2"]
    assert (newcomer.repo / "quiet.txt").exists()
    assert "npm test" in (newcomer.repo / "rig.yaml").read_text()
    assert [rig["state"] for rig in newcomer.json("ps")] == ["down"]
