"""rig as users get it: installed outside the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig

import pytest

from tests.support.world import ROOT


def run(*words, cwd=None):
    """With our own environment, since pip needs this machine's settings to reach its index."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    done = subprocess.run(list(map(str, words)), cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "source",
    [
        pytest.param("bare wheel", marks=pytest.mark.essential),
        pytest.param("wheel", marks=pytest.mark.slow),
        pytest.param("git", marks=pytest.mark.slow),
    ],
)
def test_the_demo_and_a_shipped_team_work_from_an_install(world, source):
    copy = world.root / "source"
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    if source != "git":
        run(sys.executable, "-m", "build", "--wheel", "--outdir", world.root, copy)
        wanted = f"{next(world.root.glob('*.whl'))}[all]"
    else:
        world.run("sh", "-c", "git init -q && git add -A && git commit -qm Copy", cwd=copy)
        wanted = f"rig[all] @ git+file://localhost{copy}"
    venv = world.root / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        venv / "bin/python",
        "install",
        "--no-compile",
        *["--no-deps"] * (source == "bare wheel"),
        "-c",
        ROOT / "requirements/run.txt",
        wanted,
    )
    shutil.rmtree(copy)
    if source == "bare wheel":  # It borrows the libraries of the tests, and not their copy of rig.
        (next(venv.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    world.rig_program = venv / "bin/rig"
    assert source == "bare wheel" or "4 rows were built" in world.rig("demo").stdout
    world.commit({"rig.yaml": "check: none\n"})
    world.rig("up", "core", "--runtime", "scripted")
    world.rig(
        "wait", world.create("Add a till", "--body", "```scripted-build\necho scripted >till\n```"), "--timeout", "60s"
    )
    assert "1 landed" in world.rig("console", "--once").stdout
    shipped = {path.name for path in venv.glob("lib/*/site-packages/supervisor/runtimes/*.*")}
    assert shipped == {path.name for path in (ROOT / "supervisor/runtimes").glob("*.*")}
