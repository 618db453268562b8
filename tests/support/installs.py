"""Copies of rig, installed as pip would. They borrow the tests' libraries, and not their copy of rig."""

import shutil
import subprocess
import sysconfig
import venv

from tests.support.world import ROOT

RELEASE = "3de0851"
LAUNCHER = "#!{python}\nfrom supervisor.cli.main import main\nmain()\n"


def released_source(folder):
    """Unpack the last release there. Returns None if this clone lacks it."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        return None
    folder.mkdir()
    subprocess.run(["tar", "x"], input=archive.stdout, cwd=folder, check=True)
    return folder


def package_in(folder):
    return next(folder.glob("lib/*/site-packages")) / "supervisor"


def install(folder, source=ROOT):
    """Returns its `rig`. Over an earlier one, it first takes that away."""
    shutil.rmtree(folder, ignore_errors=True)
    venv.create(folder, symlinks=True)
    package = package_in(folder)
    package.with_name("borrowed.pth").write_text(sysconfig.get_path("purelib"))
    for name, place in (("supervisor", ""), ("rigs", "spec/data/rigs"), ("templates", "spec/data/templates")):
        shutil.copytree(source / name, package / place)
    (folder / "bin/rig").write_text(LAUNCHER.format(python=folder / "bin/python"))
    (folder / "bin/rig").chmod(0o755)
    return folder / "bin/rig"


def stop_borrowing(folder):
    """For a sandbox, which shows nothing of the tests' own folder."""
    packages = package_in(folder).parent
    (packages / "borrowed.pth").unlink()
    left_out = shutil.ignore_patterns("*.pth", "supervisor", "playwright", "mypy*")
    shutil.copytree(sysconfig.get_path("purelib"), packages, ignore=left_out, dirs_exist_ok=True)


def use(world, folder, source=ROOT):
    """Install it, and point the `rig` on the user's PATH there."""
    world.install("rig", install(folder, source))
    world.rig_program = world.bin / "rig"
