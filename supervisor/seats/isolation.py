"""Keeping the user's checkout out of the environment in which a worktree's commands run."""

import os
import re
import shutil
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from supervisor.host.git import locate

# What activating an environment sets, and what would make every worktree install into or build in one place.
SHARED = (
    r"VIRTUAL_ENV\w*|_OLD_VIRTUAL_\w+|(POETRY|PIPENV)_ACTIVE|HATCH_ENV_ACTIVE|PYENV_(VIRTUAL_ENV|ACTIVATE_SHELL|DIR)"
    r"|CONDA_(PREFIX\w*|DEFAULT_ENV|SHLVL|PROMPT_MODIFIER)|PIXI_(PROJECT|ENVIRONMENT)_\w+|PIXI_IN_SHELL"
    r"|DIRENV_(DIFF|DIR|FILE|WATCHES)|UV_(PROJECT_ENVIRONMENT|SYSTEM_PYTHON)|PIP_(TARGET|PREFIX|USER)|TOX_WORK_DIR"
    r"|PYTHONPYCACHEPREFIX|CARGO_(BUILD_)?(TARGET|BUILD)_DIR|GIT_LFS_SKIP_SMUDGE"
)
# These say where the user keeps their own things, which stay there even if that is inside the checkout.
STAYING = (
    r"HOME|TMPDIR|XDG_\w+|RIG_\w+|SSH_AUTH_SOCK|GIT_CONFIG\w*"
    r"|(CLAUDE|CODEX|GEMINI|OPENCODE|PI|COPILOT|QWEN|KIMI|GOOSE)_\w+"
)
CARGO_FOLDER = re.compile(r"""(?m)^[^#\n]*\b(?:target|build)-dir\s*=\s*["'](.*?)["']""")
# Where a path can begin: as a word, after an option such as -I, or in an address with no host.
PATH_START = r"(?:(?<![\w./~-])|(?<=-[A-Za-z])|(?<=file://)|(?<=:///))"
PATH_IN_TEXT = re.compile(PATH_START + r"""/(?!/)[^\s:;,="']*""")
_reading_links = threading.Lock()  # Or seats that start together would each resolve all of /usr/bin.


def users_checkouts(repo: Path, state: Path, env: Mapping[str, str]) -> list[Path]:
    """List the repository and its other worktrees, the deepest first. A home folder that is one does not count."""
    checkouts = [repo]
    ours = os.fsencode(f"{state}/")
    with suppress(OSError), os.scandir(locate.common_folder(repo) / "worktrees") as entries:
        for entry in entries:
            with suppress(OSError), open(f"{entry.path}/gitdir", "rb") as link:
                target = link.read().strip()
                if not target.startswith(ours):  # Nearly all are ours, and resolving them is slow.
                    checkouts.append(Path(entry.path, os.fsdecode(target)).resolve().parent)
    home = Path(env.get("HOME", "/")).resolve()
    users_own = [path for path in checkouts if not path.is_relative_to(state) and not home.is_relative_to(path)]
    return sorted(users_own, key=lambda path: -len(path.parts))


def activated_python(env: Mapping[str, str]) -> Path | None:
    """Find the Python of the virtual environment that the user has on their PATH."""
    for entry in env.get("PATH", "").split(os.pathsep):
        if _is_virtual(entry) and Path(entry, "python3").exists():
            return Path(entry, "python3")
    return None


def _is_virtual(entry: str) -> bool:
    return os.path.isabs(entry) and (Path(entry).parent / "pyvenv.cfg").is_file()


def isolated(env: Mapping[str, str], checkouts: Sequence[Path], worktree: Path) -> dict[str, str]:
    """Deactivate the user's environment, and turn each path into their checkout to the same one in the worktree."""
    kept = {name: value for name, value in env.items() if not re.fullmatch(SHARED, name)}
    entries = kept.get("PATH", os.defpath).split(os.pathsep)
    kept["PATH"] = os.pathsep.join(entry for entry in entries if not _is_virtual(entry))
    if _is_virtual(os.path.dirname(kept.get("UV_PYTHON", ""))):
        del kept["UV_PYTHON"]
    return {
        name: value if re.fullmatch(STAYING, name) else _redirected(value, checkouts, worktree)
        for name, value in kept.items()
    }


def _redirected(value: str, checkouts: Sequence[Path], worktree: Path) -> str:
    """Turn each path in a value that leads into a checkout to the same place in the worktree."""

    def through_links(match: re.Match[str]) -> str:
        real = Path(os.path.realpath(match[0][:4096]))
        if real.is_relative_to(worktree):
            return match[0]
        for checkout in checkouts:
            if real.is_relative_to(checkout):
                return str(worktree / real.relative_to(checkout))
        return match[0]

    if "/" not in value or not checkouts:
        return value
    # By its spelling first, since a checkout's path may hold a space. The worktree itself may lie inside one.
    spellings = "|".join(re.escape(str(path)) for path in (worktree, *checkouts))
    value = re.sub(rf"{PATH_START}(?:{spellings})(?![\w.@+-])", lambda _: str(worktree), value)
    return PATH_IN_TEXT.sub(through_links, value)


def linked_programs(path: str, checkouts: Sequence[Path]) -> dict[str, Path]:
    """Find the programs on a PATH that are links into a checkout, each with its place there."""
    programs = {}
    prefixes = tuple(f"{checkout}/" for checkout in checkouts)
    for folder in filter(os.path.isdir, path.split(os.pathsep)):
        with _reading_links:
            links = _links_in(folder, os.stat(folder).st_mtime_ns)
        for name, target in links:
            if target.startswith(prefixes) and shutil.which(name, path=path) == os.path.join(folder, name):
                checkout = next(prefix for prefix in prefixes if target.startswith(prefix))
                programs[name] = Path(target).relative_to(checkout)
    return programs


@lru_cache(maxsize=128)
def _links_in(folder: str, changed_at: int) -> list[tuple[str, str]]:
    """List a folder's links with their targets. `changed_at` only keeps the cache fresh."""
    with suppress(OSError), os.scandir(folder) as entries:
        return [(entry.name, os.path.realpath(entry.path)) for entry in entries if entry.is_symlink()]
    return []


def shares_cargo_builds(env: Mapping[str, str], worktree: Path) -> bool:
    """Say whether a file of Cargo's settings sends its builds to a folder outside the worktree."""
    cargo_home = Path(env.get("CARGO_HOME") or Path(env.get("HOME", "/"), ".cargo"))
    own = worktree / ".cargo"
    for folder in (own, *(parent / ".cargo" for parent in worktree.parents), cargo_home):
        for name in ("config.toml", "config"):
            with suppress(OSError):
                setting = CARGO_FOLDER.search((folder / name).read_text())
                if setting and not (folder.parent / setting[1]).resolve().is_relative_to(worktree):
                    return True
    return False
