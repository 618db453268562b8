"""A Python environment of a worktree's own, so that `pip install` there changes nothing of the user's."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from supervisor.host import files, programs

SITE_FOLDERS = "import site; print('\\n'.join(site.getsitepackages() + [site.getusersitepackages()]))"
WHEEL_FOLDERS = (
    "import sysconfig; print(sysconfig.get_config_var('WHEEL_PKG_DIR') or '');"
    "print(sysconfig.get_path('stdlib') + '/ensurepip/_bundled')"
)
EDITABLE_FILES = ("*.pth", "*.egg-link", "*editable*.py")
HIDER = Path(__file__).with_name("python_hider.py")
PATIENCE = 300


def make_pattern(python: str, folder: Path, inside: Path, env: Mapping[str, str], *, isolated: bool) -> None:
    """Make an empty environment to copy. Python is run `inside` a worktree, where a version manager chooses."""
    venv = [python, "-I", "-m", "venv", "--clear", "--without-pip", str(folder)]
    has_pip = isolated and _run(venv, inside, env) is not None and _lend_pip(folder, env)
    # Debian's Python may come without pip's wheel. The system's pip, if there is one, then installs into this one.
    if not has_pip and _run([*venv, "--system-site-packages"], inside, env) is None:
        files.remove_folder(folder)
        return
    if not isolated:
        _lend_pip(folder, env)
    for script in folder.glob("bin/[Aa]ctivate*"):  # Only these hold its own path.
        script.unlink()
    for name in ("pip", "pip3"):
        files.write(folder / "bin" / name, '#!/bin/sh\nexec "${0%/*}/python3" -m pip "$@"\n', 0o755, durable=False)


def copy(pattern: Path, folder: Path, hider: Path) -> bool:
    """Copy the pattern to a folder. Return whether that had to be made anew, and so has lost what was installed."""
    settings = files.last_bytes(pattern / "pyvenv.cfg", 4096)
    if not settings or settings == files.last_bytes(folder / "pyvenv.cfg", 4096):
        return False
    files.remove_folder(folder)
    shutil.copytree(pattern, folder, symlinks=True, ignore=shutil.ignore_patterns("pyvenv.cfg"))
    for packages in folder.glob("lib/*/site-packages"):  # For a command that sets PYTHONPATH for itself.
        line = f"import os, sys; os.path.isdir({str(hider)!a}) and sys.path.insert(0, {str(hider)!a})\n"
        files.write(packages / "hider.pth", line, durable=False)
    files.write(folder / "pyvenv.cfg", settings, durable=False)
    return True


def _lend_pip(folder: Path, env: Mapping[str, str]) -> bool:
    """Have it run pip from the wheel that Python ships. Installing that would add seconds to every check."""
    places = _run([str(folder / "bin/python3"), "-I", "-c", WHEEL_FOLDERS], folder, env) or ""
    wheels: list[Path] = []
    for place in filter(None, places.splitlines()):
        wheels += Path(place).glob("pip-*.whl")
    if not wheels:
        return False
    for packages in folder.glob("lib/*/site-packages"):
        files.write(packages / "pip.pth", f"{wheels[0]}\n", durable=False)
    return True


def imports_from(checkouts: Sequence[Path], env: Mapping[str, str]) -> bool:
    """Say whether the PATH's Python has one of these checkouts installed in editable mode."""
    for path in _editable_files(env):
        with suppress(OSError):
            text = path.read_bytes()
            if any(os.fsencode(checkout) in text for checkout in checkouts):
                return True
    return False


def write_hider(folder: Path, checkouts: Sequence[Path]) -> None:
    """Write a folder that, on PYTHONPATH, keeps any Python from importing from these checkouts."""
    files.write(folder / "checkouts", "\n".join(map(str, checkouts)), durable=False)
    files.write(folder / "sitecustomize.py", HIDER.read_bytes(), durable=False)


def _editable_files(env: Mapping[str, str]) -> Iterator[Path]:
    variables = tuple((name, value) for name, value in env.items() if name.startswith(("PATH", "HOME", "PY")))
    for folder in _site_folders(variables):
        for pattern in EDITABLE_FILES:
            yield from folder.glob(pattern)


@lru_cache(maxsize=16)
def _site_folders(variables: tuple[tuple[str, str], ...]) -> list[Path]:
    env = dict(variables)
    python = shutil.which("python3", path=env.get("PATH", ""))
    listing = _run([python, "-c", SITE_FOLDERS], Path("/"), env) if python else None
    return [Path(line) for line in (listing or "").splitlines()]


def _run(words: Sequence[str], folder: Path, env: Mapping[str, str]) -> str | None:
    """Return a program's output, or None if it fails in any way."""
    try:
        result = programs.run(words, seconds=PATIENCE, cwd=folder, env=env)
    except OSError:
        return None
    return None if result.status else os.fsdecode(result.stdout)
