"""Submodules in a checkout of ours, with no change to the settings that it shares with the user's."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from supervisor.host import files
from supervisor.host.git import fetchable, locate
from supervisor.host.git.repository import Git
from supervisor.host.git.runner import GitError

GIVEN = "refs/rig/given"  # In a submodule: the commit that we put it on, which no branch need reach.
NOT_OWN = ("--remotes", "--tags", "--glob=refs/rig")
# To read the user's copy of one. git would first go to that copy's files, which a sandbox hides.
FROM_COPY = "--upload-pack=GIT_WORK_TREE=/ git-upload-pack"


class Submodule(NamedTuple):
    name: str
    path: str
    url: str


def declared(git: Git) -> list[Submodule]:
    """List the submodules that `git clone --recurse-submodules` would check out."""
    if not (git.path / ".gitmodules").is_file():
        return []
    settings: dict[str, dict[str, str]] = {}
    _, listing, _ = git.call("config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\.")
    for entry in filter(None, listing.split("\0")):
        key, _, value = entry.partition("\n")
        name, _, setting = key.removeprefix("submodule.").rpartition(".")
        settings.setdefault(name, {})[setting] = value
    modules = []
    for name, its_settings in settings.items():
        path = its_settings.get("path", "")
        is_wanted = path and its_settings.get("update") != "none"
        if is_wanted and _is_plain(name) and _is_plain_path(git, path):
            modules.append(Submodule(name, path, its_settings.get("url", "")))
    if not modules:
        return []
    entries = git.paths("ls-files", "--stage", "--", *(module.path for module in modules))
    links = {entry.partition("\t")[2] for entry in entries if entry.startswith("160000")}
    return [module for module in modules if module.path in links]


def _is_plain_path(git: Git, path: str) -> bool:
    """Say whether a submodule's path stays in the checkout, both as it is written and through any links."""
    if Path(path).is_absolute() or ".." in Path(path).parts:
        return False
    return (git.path / path).resolve().is_relative_to(git.path.resolve())


def _is_plain(name: str) -> bool:
    """Say whether a submodule's name is safe to use as a folder. The branch that gives it is not trusted."""
    return not Path(name).is_absolute() and ".." not in Path(name).parts and "=" not in name


def differ(git: Git, old: str, new: str) -> bool:
    """Say whether two commits differ in their submodules. The checkout must be on one of them."""
    paths = [module.path for module in declared(git)]
    options = ("-r", "--name-only", "--ignore-submodules=none")
    return bool(git.paths("diff-tree", *options, old, new, "--", ".gitmodules", *paths))


def checked_out(git: Git) -> Iterator[Git]:
    """Yield each submodule that has files, the innermost first."""
    for module in declared(git):
        inner = git.within(module.path)
        if _has_files(inner):
            yield from checked_out(inner)
            yield inner


def _has_files(inner: Git) -> bool:
    """Say whether a submodule is checked out. One whose commit could not be fetched has no index."""
    return (inner.path / ".git").exists() and (locate.git_folder(inner.path) / "index").exists()


def update(git: Git, users: Path, *, only_missing: bool = False) -> dict[Path, str]:
    """Put each submodule on its recorded commit, discarding changes. Return what went wrong with any.

    `users` is the git folder of the user's own checkout, whose copies save fetching everything again.
    """
    errors: dict[Path, str] = {}
    for module in declared(git):
        inner = git.within(module.path)
        copy = users / "modules" / module.name
        if only_missing and _has_files(inner):
            errors |= update(inner, copy, only_missing=True)
            continue
        was_empty = not _contents(inner)
        try:
            _check_out(git, module, copy)
            errors |= update(inner, copy)
        except GitError as error:
            errors[inner.path] = f"The submodule {module.path} could not be checked out: {error}"
            if was_empty:
                _take_back(git, module)
    return errors


def _contents(inner: Git) -> list[Path]:
    """List what is in a submodule's folder, apart from a whole link to its git data."""
    return [
        path for path in inner.path.glob("*") if path.name != ".git" or not (path.is_file() and path.stat().st_size)
    ]


def _take_back(git: Git, module: Submodule) -> None:
    """Empty a submodule whose first checkout stopped halfway, as on a full disk.

    With an empty `.git`, or with files and no HEAD, it would make `git status` or a salvage fail from then on.
    """
    inner = git.within(module.path)
    if _contents(inner):
        files.remove_folder(inner.path)
        inner.path.mkdir()
        own = locate.entry_folder(git.path)
        index = own / "modules" / module.name / "index"
        if files.is_inside(own, index):
            index.unlink(missing_ok=True)


def locks(git: Git) -> list[Path]:
    """List git's locks in the data of a checkout's submodules, at any depth."""
    own = locate.entry_folder(git.path)
    found = []
    for folder, inner_folders, names in os.walk(own / "modules"):
        if "HEAD" in names:
            inner_folders[:] = [name for name in inner_folders if name not in ("objects", "lfs")]
        found += [Path(folder, name) for name in names if name.endswith(".lock")]
    return [path for path in found if files.is_inside(own, path)]


def mark_half_made_as_missing(git: Git, own: Path) -> None:
    """Have each submodule whose first checkout was killed count as not checked out. Its files stay.

    `own` is the outermost checkout's folder of git data. Nothing outside that is trusted to be a submodule's.
    """
    for module in declared(git):
        inner = git.within(module.path)
        link = inner.path / ".git"
        if link.is_file() and not link.stat().st_size:
            link.unlink()
        if not _has_files(inner):
            continue
        index = locate.git_folder(inner.path) / "index"
        if inner.commit("HEAD"):
            mark_half_made_as_missing(inner, own)
        elif files.is_inside(own, index):
            index.unlink()


def _check_out(git: Git, module: Submodule, copy: Path) -> None:
    main = locate.main_checkout(git.path) or git.path
    url = fetchable.resolve(git if main == git.path else Git(main), "origin", module.url)
    folder = locate.entry_folder(git.path) / "modules" / module.name
    if not _has_files(git.within(module.path)):
        _clear_failed_clone(git, module, folder)
    if not folder.exists() and (copy / "HEAD").is_file() and not (copy / "shallow").exists():
        _seed(git, folder, copy)
    try:
        _update_from(git, module, folder, url)
    except GitError:
        own_url = git.configured(f"submodule.{module.name}.url")  # Such as ssh in place of https.
        if git.wall and (copy / "HEAD").is_file():
            _fetch_through_users(git, folder, copy)
        elif own_url in (None, url):
            raise
        _update_from(git, module, folder, own_url or url)
    git.within(module.path).run("update-ref", GIVEN, "HEAD")


def _clear_failed_clone(git: Git, module: Submodule, folder: Path) -> None:
    """Remove what would stop git from trying again: the link to data with no HEAD, and data with no objects."""
    link = git.path / module.path / ".git"
    if link.is_file():
        link.unlink()
    if folder.is_dir() and files.is_inside(locate.entry_folder(git.path), folder) and not any(folder.rglob("objects")):
        files.remove_folder(folder)


def _fetch_through_users(git: Git, folder: Path, copy: Path) -> None:
    """Have the user's own copy of a submodule fetch for a sandbox, which has none of their logins."""
    users = locate.main_checkout(copy)
    if users:
        Git(users).call("fetch", "--quiet", "--no-recurse-submodules", env={"GIT_DIR": str(copy)})
    local = {"protocol.file.allow": "always"}
    refs = ("+refs/remotes/*:refs/remotes/*", "HEAD")
    git.run("fetch", "--quiet", FROM_COPY, str(copy), *refs, env={"GIT_DIR": str(folder)}, settings=local)


def _update_from(git: Git, module: Submodule, folder: Path, url: str) -> None:
    if folder.exists():
        git.run("config", "--file", str(folder / "config"), "remote.origin.url", url)
    settings = {f"submodule.{module.name}.url": url, f"submodule.{module.name}.active": "true"}
    options = ("--quiet", "--checkout", "--force", "--no-recommend-shallow")
    git.run("submodule", "update", *options, "--", module.path, settings=settings)


def _seed(git: Git, folder: Path, copy: Path) -> None:
    """Create a submodule's git data from the user's copy, without the user's own branches."""
    draft = folder.with_name(f"{folder.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    local = {"protocol.file.allow": "always"}
    git.run("clone", "--quiet", "--bare", FROM_COPY, "--", str(copy), str(draft), settings=local)
    env = {"GIT_DIR": str(draft)}
    git.run("fetch", "--quiet", FROM_COPY, str(copy), "+refs/remotes/*:refs/remotes/*", env=env, settings=local)
    for branch in git.run("for-each-ref", "--format=%(refname)", "refs/heads", env=env).split():
        git.run("update-ref", "-d", branch, env=env)
    git.run("config", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*", env=env)
    git.run("config", "lfs.storage", str(copy / "lfs"), env=env)
    git.run("config", "core.bare", "false", env=env)
    default = files.last_bytes(copy / "refs/remotes/origin/HEAD", 1024)
    if default:  # The fetch has made a plain ref of it, which `git submodule update --remote` would never see move.
        files.write(draft / "refs/remotes/origin/HEAD", default, 0o644, durable=False)
    draft.rename(folder)


def has_edits(inner: Git) -> bool:
    """Say whether a submodule has edited files, or a commit that exists nowhere else.

    Untracked files do not count, since builds leave them.
    """
    return any(code != "??" for code, _ in inner.status()) or _has_own_commit(inner)


def _has_own_commit(inner: Git) -> bool:
    return bool(inner.run("rev-list", "-1", "HEAD", "--not", *NOT_OWN, "--"))


def hold_work(git: Git) -> bool:
    """Say whether removing the checkout would lose anything in a submodule, even one that it no longer has."""
    if any(inner.status() or _has_own_commit(inner) for inner in checked_out(git)):
        return True
    for head in (locate.entry_folder(git.path) / "modules").rglob("HEAD"):
        if (head.parent / "objects").is_dir():
            env = {"GIT_DIR": str(head.parent), "GIT_WORK_TREE": str(git.path)}
            if git.run("rev-list", "-1", "--branches", "--glob=refs/stas[h]", "--not", *NOT_OWN, "--", env=env):
                return True
    return False
