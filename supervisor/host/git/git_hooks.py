"""git hooks that keep seats off the trunk. For anybody else they only run the hook that was there before."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from supervisor.host import files
from supervisor.host.git import locate
from supervisor.host.git.repository import Git

MARK = "# Written by `rig init --hooks`."
ON_TRUNK = '[ "$(git symbolic-ref -q HEAD)" != "$trunk" ] || refuse\n'
TESTS = {
    "pre-commit": ON_TRUNK,
    "pre-merge-commit": ON_TRUNK,
    "pre-push": """while read -r _ _ ref _; do [ "$ref" != "$trunk" ] || refuse; done <<END\n$refs\nEND\n""",
}
OTHERS = """applypatch-msg pre-applypatch post-applypatch prepare-commit-msg commit-msg post-commit pre-rebase
post-checkout post-merge post-rewrite pre-auto-gc reference-transaction sendemail-validate post-index-change"""
SCRIPT = """#!/bin/sh
{mark}
{read}refuse() {{
    echo "rig: a seat may not commit to or push ${{trunk#refs/heads/}}. Use your own branch, then: rig done" >&2
    exit 1
}}
if [ -n "${{RIG_LAUNCH_ID:-}}" ]; then
trunk=refs/heads/${{RIG_TRUNK:-}}
{test}fi
before={before}
[ -x "$before" ] || exit 0
{feed}{chain} "$@"
"""


def _script(name: str, before: str, chain: str = 'exec "$before"') -> str:
    """Return a hook that refuses a seat, and then runs the hook that was there `before`."""
    read = ""
    feed = ""
    if name == "pre-push":  # It gets the refs on standard input, and so must the next hook.
        read = "refs=$(cat)\n"
        feed = """{ [ -z "$refs" ] || printf '%s\\n' "$refs"; } | """
    return SCRIPT.format(mark=MARK, read=read, test=TESTS.get(name, ":\n"), before=before, feed=feed, chain=chain)


def _ours(path: Path) -> bool:
    return path.is_file() and MARK.encode() in path.read_bytes()[:200]


def install(git: Git) -> list[Path]:
    """Install our hooks in front of the user's, and return their paths."""
    common = locate.common_folder(git.path)
    elsewhere = git.configured("core.hooksPath")
    if elsewhere:
        return _forward(git, common / "rig-hooks", elsewhere)
    for name in TESTS:
        path = common / "hooks" / name
        before = common / "hooks" / f"{name}.before-rig"
        if os.path.lexists(path) and not _ours(path):
            if os.path.lexists(before):  # A tool has written its hook again, over ours.
                before.rename(before.with_name(f"{before.name}.{os.urandom(3).hex()}"))
            path.rename(before)
        files.write(path, _script(name, '"$0.before-rig"', _command_for(before)), 0o755)
    return [common / "hooks" / name for name in TESTS]


def _command_for(hook: Path) -> str:
    """Return the command that runs a hook which we have renamed.

    A hook may act on its own file's name. A shell script is sourced, so that it still sees the old name.
    """
    start = hook.read_bytes()[:100] if hook.is_file() else b""
    shell = re.match(rb"#! *(\S*/(?:env +)?(?:ba)?sh)\s*\n", start)
    if shell:
        return f'exec {shell[1].decode()} -c \'. "$0.before-rig"\' "$0"'
    return 'exec "$before"'


def _forward(git: Git, folder: Path, elsewhere: str) -> list[Path]:
    """Put a folder of ours in front of the user's hooks, whose folder is tracked or serves other repositories too."""
    if elsewhere != str(folder):
        for name in (*TESTS, *OTHERS.split()):
            users_hook = os.path.join(os.path.expanduser(elsewhere), name)
            files.write(folder / name, _script(name, shlex.quote(users_hook)), 0o755)
        git.run("config", "--local", "core.hooksPath", str(folder))
    return [folder / name for name in TESTS]


def _users_folder(git: Git) -> str | None:
    """Find the folder that `core.hooksPath` names, or that ours stands in front of."""
    folder = git.configured("core.hooksPath")
    forwarder = locate.common_folder(git.path) / "rig-hooks/commit-msg"
    if folder != str(forwarder.parent):
        return folder
    before = re.search(r"(?m)^before=(.*)", forwarder.read_text())
    return os.path.dirname(shlex.split(before[1])[0]) if before else folder


def untracked(git: Git) -> list[str]:
    """List the hooks' files that a worktree would lack. git looks for a relative folder in each worktree."""
    folder = _users_folder(git)
    if not folder or folder.startswith(("/", "~")) or {"..", ".git"}.intersection(Path(folder).parts):
        return []
    if not Path(folder).parts:
        return []
    return [name for name in git.paths("ls-files", "--others", "--", folder) if (git.path / name).is_file()]


def undo_repointing(git: Git, saved: Path, ours: Sequence[Path]) -> None:
    """Put back each hook that has been made to run something in one of our folders, and save the others.

    All worktrees share the hooks, and an installer such as `pre-commit install` writes its own path into them.
    """
    folder = locate.common_folder(git.path) / "hooks"
    # A program's path, and not a mere mention, which a hook of the user's may have in order to treat seats apart.
    roots = b"|".join(re.escape(os.fsencode(root)) for root in ours)
    installed = re.compile(rb"(?:%s)/[\w./@-]*/(?:bin|node_modules)/" % roots)
    saved.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with files.locked(saved.with_suffix(".lock")):
        first_look = not saved.exists()
        saved.mkdir(exist_ok=True)
        hooks = {path.name: path for path in folder.glob("*") if path.is_file() and path.suffix != ".sample"}
        for copy in saved.iterdir():
            if copy.name not in hooks:
                copy.unlink()
        for name, path in hooks.items():
            copy = saved / name
            text = os.fsencode(path.resolve()) + path.read_bytes()
            if first_look or not installed.search(text):
                copy.unlink(missing_ok=True)
                shutil.copy2(path, copy, follow_symlinks=False)
                continue
            path.unlink()
            if os.path.lexists(copy):
                shutil.copy2(copy, path, follow_symlinks=False)
