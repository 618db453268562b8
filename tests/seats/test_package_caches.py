import os
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from supervisor.model.errors import Interrupted
from supervisor.seats import shared_packages, workspace, worktree_setup
from tests.support.desk import Desk
from tests.support.world import BUILDER

BACKEND = """
import os, zipfile

def build_editable(folder, config_settings=None, metadata_directory=None):
    with zipfile.ZipFile(f"{folder}/shop-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("shop.pth", os.getcwd() + "/src")
        wheel.writestr("shop-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: shop\\nVersion: 1\\n")
        wheel.writestr("shop-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr("shop-1.dist-info/RECORD", "")
    return "shop-1-py3-none-any.whl"
"""
PROJECT = {
    "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n'
    '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
    "backend.py": BACKEND,
    "src/shop.py": "",
    "requirements.txt": "-r more.txt\n",
    "more.txt": "judge\n",
}


def make_wheel(folder):
    folder.mkdir(exist_ok=True)
    wheel = folder / "judge-1-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("judge.py", "strict = True\n")
        archive.writestr(
            "verdict.py", "import shop\ndef main():\n    print(main.__code__.co_filename, shop.__file__)\n"
        )
        archive.writestr("judge-1.dist-info/entry_points.txt", "[console_scripts]\njudge = verdict:main\n")
        archive.writestr("judge-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: judge\nVersion: 1\n")
        archive.writestr("judge-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr("judge-1.dist-info/RECORD", "")
    return wheel


def test_an_edit_to_an_installed_package_stays_in_its_worktree(world):
    wheel = make_wheel(world.root)
    world.install("uv", Path(sys.executable).with_name("uv"))
    world.commit({".gitignore": "packages\n"})
    setup = f"uv pip install --offline --python {sys.executable} --target packages {wheel}"
    world.run("sh", "-c", setup)
    first, second = world.up(BUILDER | {"count": 2}, worktree={"setup": setup})
    with (first.worktree / "packages/judge.py").open("a") as module:
        module.write("strict = False\n")
    for folder in (second.worktree, world.repo):
        assert (folder / "packages/judge.py").read_text() == "strict = True\n"


@pytest.mark.skipif(sys.platform == "darwin", reason="Bun clones files there")
def test_bun_is_told_to_copy_when_it_installs_and_only_then(world):
    (world.bin / "bun").write_text('#!/bin/sh\nprintf "%s|" "$@"\n')
    (world.bin / "bun").chmod(0o755)
    with Desk(world, BUILDER) as desk:
        (seat,) = desk.store.seats.all()
        env = worktree_setup.env_of(desk.context, desk.rig, seat).variables()
    said = world.run("sh", "-c", "bun add 'a b'; bun run add; bun --silent i", env=env).stdout
    assert said == "--backend=copyfile|add|a b|run|add|--backend=copyfile|--silent|i|"


@pytest.fixture
def wheels(world):
    """The only place where pip finds packages."""
    make_wheel(world.root / "wheels")
    world.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(world.root / "wheels")}
    world.install("python3", os.path.realpath(sys.executable))
    world.install("uv", None)
    return world.root / "wheels"


def set_up(desk, seat):
    workspace.run_setup(desk.context, desk.rig, seat, lambda: True)
    return Path(seat.worktree)


def contents(environment):
    found = (path for path in environment.rglob("*") if path.is_file())
    return {path: path.suffix == ".pyc" or (path.read_bytes(), path.stat().st_mode) for path in found}


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["", "api/"])
def test_a_further_worktree_gets_from_copies_what_pip_would_have_given_it(world, wheels, folder):
    world.commit({folder + name: text for name, text in PROJECT.items()})
    with Desk(world, BUILDER | {"count": 3}) as desk:
        first, *others = desk.store.seats.all()
        set_up(desk, first)
        wheels.rename(world.root / "away")
        for seat, other in zip((first, others[0]), others, strict=True):
            (module,) = Path(seat.worktree, folder).glob(".venv/lib/*/site-packages/judge.py")
            with module.open("a") as text:
                text.write("strict = False\n")
            project = set_up(desk, other) / folder
        (world.root / "away").rename(wheels)
        assert world.git("status", "--porcelain", "--", ".venv", cwd=project) == ""
        from_copies = contents(project / ".venv")
        paths = world.run(project / ".venv/bin/judge").stdout.split()
        assert [Path(path).is_relative_to(project) for path in paths] == [True, True]
        shutil.rmtree(project / ".venv")
        workspace.of(desk.rig, others[-1]).note(set_up=None)
        set_up(desk, others[-1])  # It is no longer new, so pip does it all.
        assert from_copies == contents(project / ".venv")


@pytest.mark.slow
@pytest.mark.parametrize("difference", ["commit", "variables", "used"])
def test_no_packages_come_from_a_worktree_that_may_differ(world, wheels, difference):
    world.commit(PROJECT)
    other = BUILDER | {"id": "other"} | ({"env": {"PIP_PRE": "1"}} if difference == "variables" else {})
    with Desk(world, BUILDER, other) as desk:
        first, second = desk.store.seats.all()
        if difference == "commit":
            world.commit({"more.txt": "judge\n# Changed\n"}, Path(first.worktree))
        if difference == "used":
            workspace.of(desk.rig, first).note(in_use=False)
        set_up(desk, first)
        shutil.rmtree(wheels)
        with pytest.raises(worktree_setup.SetupFailed, match="judge"):
            set_up(desk, second)


@pytest.mark.slow
def test_seats_that_start_together_install_once(world, wheels):
    world.commit(PROJECT)
    seats = world.up(BUILDER | {"count": 3})
    modules = [next(seat.worktree.glob(".venv/lib/*/site-packages/judge.py")).stat() for seat in seats]
    assert len({module.st_mtime_ns for module in modules}) == 1
    assert len({module.st_ino for module in modules}) == 3
    for seat in seats:
        assert str(seat.worktree / "src/shop.py") in seat.sh("judge")


def test_a_setup_that_waits_for_the_first_can_be_stopped_and_outlives_its_failure(tmp_path):
    ran = []

    def second(should_continue):
        shared_packages.run_setup(tmp_path, "same", [tmp_path / ".venv"], lambda: ran.append(True), should_continue)

    def first():
        with pytest.raises(Interrupted):
            second(iter([True, False]).__next__)
        raise worktree_setup.SetupFailed("no index")

    with pytest.raises(worktree_setup.SetupFailed):
        shared_packages.run_setup(tmp_path, "same", [tmp_path / ".venv"], first, lambda: True)
    assert ran == []
    second(lambda: True)
    assert (ran, (tmp_path / ".venv").exists()) == ([True], False)


def test_only_the_latest_installs_are_kept(tmp_path):
    for commit in range(5):
        shared_packages.run_setup(tmp_path, commit, [], lambda: None, lambda: True)
    assert len(list(tmp_path.iterdir())) == 2 * shared_packages.KEPT  # Each has a lock.
