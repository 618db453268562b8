import sys
import zipfile
from pathlib import Path

from tests.support.world import BUILDER


def test_an_edit_to_an_installed_package_stays_in_its_worktree(world):
    wheel = world.root / "judge-1-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("judge.py", "strict = True\n")
        archive.writestr("judge-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: judge\nVersion: 1\n")
        archive.writestr("judge-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr("judge-1.dist-info/RECORD", "")
    world.install("uv", Path(sys.executable).with_name("uv"))
    world.commit({".gitignore": "packages\n"})
    setup = f"uv pip install --offline --python {sys.executable} --target packages {wheel}"
    world.run("sh", "-c", setup)
    first, second = world.up(BUILDER | {"count": 2}, worktree={"setup": setup})
    with (first.worktree / "packages/judge.py").open("a") as module:
        module.write("strict = False\n")
    for folder in (second.worktree, world.repo):
        assert (folder / "packages/judge.py").read_text() == "strict = True\n"
