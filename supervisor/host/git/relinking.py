"""Repairing the links from worktrees and their submodules to a repository that has moved."""

import os
from collections.abc import Iterator
from pathlib import Path

from supervisor.host import files
from supervisor.host.git.repository import Git


class Move:
    """A repository's old and new place."""

    def __init__(self, old: Path, new: Path) -> None:
        self.old = old
        self.new = new

    def of(self, path: str | Path) -> Path:
        """Return where something is now."""
        plain = Path(os.path.normpath(path))
        return self.new / plain.relative_to(self.old) if plain.is_relative_to(self.old) else plain


def _target(checkout: Path) -> Path | None:
    """Return where a worktree or a submodule says that its git data is."""
    if not (checkout / ".git").is_file():
        return None
    return Path(os.path.normpath(checkout / (checkout / ".git").read_text().removeprefix("gitdir:").strip()))


def belongs_to(checkout: Path, move: Move) -> bool:
    """Say whether the repository at the new place has the data that this worktree had, or was relinked to."""
    target = _target(checkout)
    return target is not None and move.of(target).is_relative_to(move.new) and move.of(target).is_dir()


def relink(checkout: Path, move: Move) -> None:
    """Repair a worktree, a submodule or a clone that stayed where it was. It can be done again after a failure."""
    data = checkout / ".git"
    target = _target(checkout)
    if target:
        data = move.of(target)
        if not data.is_dir():
            return
        files.write(checkout / ".git", f"gitdir: {data}\n", 0o644)
        if (data / "gitdir").exists():
            files.write(data / "gitdir", f"{checkout / '.git'}\n", 0o644)
    elif not data.is_dir():
        return
    borrowed = data / "objects/info/alternates"
    if borrowed.exists():
        lines = [str(move.of(line)) if os.path.isabs(line) else line for line in borrowed.read_text().splitlines()]
        files.write(borrowed, "".join(f"{line}\n" for line in lines), 0o644)
    for config in (data / "config", data / "config.worktree"):
        if config.exists():
            _correct(config, checkout, move)
    for inner in _submodules(checkout, move):
        relink(inner, move)


def _settings(move: Move, file: Path) -> Iterator[tuple[str, str]]:
    for entry in Git(move.new).call("config", "-z", "--file", str(file), "--list").output.split("\0"):
        key, _, value = entry.partition("\n")
        yield key, value


def _correct(config: Path, checkout: Path, move: Move) -> None:
    """Update the paths in a git config file that name the repository's old place."""
    for key, value in _settings(move, config):
        if key == "core.worktree":
            Git(move.new).run("config", "--file", str(config), key, str(checkout))
        elif os.path.isabs(value) and Path(value).is_relative_to(move.old) and not Path(value).is_relative_to(move.new):
            Git(move.new).run("config", "--file", str(config), "--fixed-value", key, str(move.of(value)), value)


def _submodules(checkout: Path, move: Move) -> Iterator[Path]:
    for key, value in _settings(move, checkout / ".gitmodules"):
        inner = (checkout / value).resolve()
        if key.endswith(".path") and inner != checkout and inner.is_relative_to(checkout):
            yield inner


def follow_hooks(move: Move) -> None:
    """Correct `core.hooksPath`, where `rig init --hooks` has set it to a full path."""
    git = Git(move.new)
    hooks = git.configured("core.hooksPath")
    if hooks and Path(hooks).name == "rig-hooks" and move.of(hooks) != Path(hooks):
        git.configure("core.hooksPath", str(move.of(hooks)))
