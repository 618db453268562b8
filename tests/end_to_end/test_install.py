"""rig as users get it: installed outside the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support.world import ROOT

TOOLS = Path(sys.executable).parent
PINS = ROOT / "requirements/run.txt"


def run(*words, cwd=None, **more):
    """With our own environment, since an installer needs this machine's settings to reach its index."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    done = subprocess.run(list(map(str, words)), cwd=cwd, env=env | more, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def copy(world):
    """The project's files, outside the checkout."""
    folder = world.root / "source"
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    return folder


def wheel_of(world, copy):
    run(sys.executable, "-m", "build", "--wheel", "--outdir", world.root, copy)
    return next(world.root.glob("*.whl"))


def require_a_working_team(world, venv):
    world.commit({"rig.yaml": "check: none\n"})
    world.rig("up", "core", "--runtime", "scripted")
    row = world.create("Add a till", "--body", "```scripted-build\necho scripted >till\n```")
    world.rig("wait", row, "--timeout", "60s")
    assert "1 landed" in world.rig("console", "--once").stdout
    shipped = {path.name for path in venv.glob("lib/*/site-packages/supervisor/runtimes/*.*")}
    assert shipped == {path.name for path in (ROOT / "supervisor/runtimes").glob("*.*")}


@pytest.mark.essential
def test_a_shipped_team_works_from_the_wheel(world, copy):
    wheel = wheel_of(world, copy)
    shutil.rmtree(copy)
    venv = world.root / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    run(sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "--no-compile", "--no-deps", wheel)
    # It borrows the libraries of the tests, and not their copy of rig.
    (next(venv.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    world.rig_program = venv / "bin/rig"
    require_a_working_team(world, venv)


@pytest.mark.slow
@pytest.mark.parametrize(("installer", "source"), [("uv", "clone"), ("uv", "git"), ("pipx", "wheel")])
def test_the_demo_and_a_shipped_team_work_when_installed_as_the_manual_says(world, copy, installer, source):
    wanted = ".[all]"
    if source == "wheel":
        wanted = f"{wheel_of(world, copy)}[all]"
    if source == "git":
        world.run("sh", "-c", "git init -q && git add -A && git commit -qm Copy", cwd=copy)
        wanted = f"rig[all] @ git+file://localhost{copy}"
    programs = world.root / "programs"
    if installer == "uv":
        venv = world.root / "tools/rig"
        places = {"UV_TOOL_DIR": str(venv.parent), "UV_TOOL_BIN_DIR": str(programs)}
        run(TOOLS / "uv", "tool", "install", "--python", sys.executable, "-c", PINS, wanted, cwd=copy, **places)
    else:
        venv = world.root / "tools/venvs/rig"
        places = {"PIPX_HOME": str(world.root / "tools"), "PIPX_BIN_DIR": str(programs), "PIPX_MAN_DIR": str(programs)}
        run(TOOLS / "pipx", "install", wanted, cwd=copy, PIP_CONSTRAINT=str(PINS), **places)
    shutil.rmtree(copy)
    world.rig_program = programs / "rig"
    assert "4 rows were built" in world.rig("demo").stdout
    require_a_working_team(world, venv)
