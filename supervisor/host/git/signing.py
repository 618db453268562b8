"""Signing rig's commits as the user's are, and finding out whether git can do that with nobody there."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress

from supervisor.host.git.repository import Git
from supervisor.model.text import tail

PATIENCE = 10
# By these, gpg and ssh find a place to ask for a passphrase.
PROMPTS = ("GPG_TTY", "DISPLAY", "WAYLAND_DISPLAY", "SSH_ASKPASS")


def is_on(git: Git) -> bool:
    return git.call("config", "--type=bool", "commit.gpgsign").output == "true"


def commit(git: Git, tree: str, parents: Sequence[str], message: str, env: Mapping[str, str] | None = None) -> str:
    """Make a commit that is to land. As with `git commit`, it is signed if the user's commits are."""
    options = ["--gpg-sign" if is_on(git) else "--no-gpg-sign"]
    for parent in parents:
        options += ["-p", parent]
    return git.run("commit-tree", *options, "-m", message, tree, env={**git.identity(), **(env or {})})


def problem(git: Git, env: Mapping[str, str]) -> str | None:
    """Return what to tell the user, if commits are to be signed and a trial commit cannot be."""
    if not is_on(git):
        return None
    head = _any_commit(git)
    if not head:
        return None
    failure = _try(git, head, env)
    if not failure:
        return None
    unlock = "ssh-add" if git.configured("gpg.format") == "ssh" else "echo | gpg --clearsign"
    return (
        f"commit.gpgsign is on, but git cannot sign a commit unattended, so nothing could land: {failure}. "
        f"Unlock the signing key ({unlock}), correct user.signingkey, or run: git config commit.gpgsign false"
    )


def _any_commit(git: Git) -> str:
    return git.run("rev-list", "-1", "--branches", "--")


def _try(git: Git, commit: str, env: Mapping[str, str]) -> str | None:
    """Sign a commit that joins no branch, and return why that failed, if it did.

    It is not run with sh, whose time limit would end git but not the signer.
    """
    quiet = {name: value for name, value in env.items() if name not in PROMPTS} | {"SSH_ASKPASS_REQUIRE": "never"}
    # A file, because an agent that the signer starts would keep a pipe open. A new session has no terminal to ask on.
    with tempfile.TemporaryFile() as errors:
        trial = subprocess.Popen(
            ["git", "commit-tree", "-S", "-m", "Trial", f"{commit}^{{tree}}"],
            cwd=git.path,
            env={**git.identity(), **quiet},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            start_new_session=True,
        )
        try:
            if not trial.wait(PATIENCE):
                return None
        except subprocess.TimeoutExpired:
            with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group that has just ended.
                os.killpg(trial.pid, signal.SIGKILL)
            trial.wait()
            return f"the signer gave no answer in {PATIENCE} seconds, as when it waits for a passphrase or a touch"
        errors.seek(0)
        return " ".join(tail(errors.read().decode(errors="replace"), 3).split()).rstrip(".") or "the signer failed"
