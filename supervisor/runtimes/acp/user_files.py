"""Finding the settings and the login that the user has given an agent, and lending them to a seat."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path


def users_path(env: Mapping[str, str], variable: str, default: Path) -> Path:
    """Return the path that one of the user's variables names. One that rig has set for a seat does not count."""
    value = env.get(variable)
    is_rigs = value and "RIG_HOME" in env and Path(value).is_relative_to(Path(env["RIG_HOME"], "rigs"))
    return Path(value) if value and not is_rigs else default


def home_of(env: Mapping[str, str]) -> Path:
    return Path(env.get("HOME", "/"))


def text_of(path: Path) -> str:
    """Read one of the user's files. A missing one is empty."""
    with suppress(FileNotFoundError, NotADirectoryError):
        return path.read_text(encoding="utf-8-sig", errors="replace")
    return ""


def borrow(originals: Sequence[Path], folder: Path) -> None:
    """Link to the user's files from a folder of the seat's, in place of the links of its last launch."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for path in folder.iterdir():
        if path.is_symlink():
            path.unlink()
    for original in originals:
        if original.exists() and not (folder / original.name).exists():
            (folder / original.name).symlink_to(original)
