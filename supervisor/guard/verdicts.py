"""The guard's verdicts: None when a call is allowed, or else the reason, worded for the agent that made it."""

import os

from supervisor.guard import files
from supervisor.guard.policy import Policy


def read(policy: Policy, path: str, cwd: str) -> str | None:
    """Judge reading a file."""
    if files.is_secret(policy, files.absolute(policy, path, cwd)):
        return f"{path} holds credentials, which must stay out of the transcript. {files.ADVICE}"
    return None


def write(policy: Policy, path: str, cwd: str) -> str | None:
    """Judge writing a file."""
    return files.unwritable(policy, files.absolute(policy, path, cwd))


def search(policy: Policy, path: str, glob: str | None, cwd: str) -> str | None:
    """Judge a search of a file or a folder."""
    top = files.absolute(policy, path, cwd)
    if not os.path.isdir(top):
        return read(policy, path, cwd)
    secret = files.found_by_search(policy, top, glob.split()[:20] if glob else [])
    if secret:
        return (
            f"This search would print credentials from {secret}. Search a narrower folder, or give a glob that leaves "
            f"that file out, such as `!{os.path.basename(secret)}`."
        )
    return None


def patch(policy: Policy, text: str, cwd: str) -> str | None:
    """Judge one of Codex's patches."""
    for path, deleted in files.patched(text):
        reason = files.unwritable(policy, files.absolute(policy, path, cwd), follow=not deleted)
        if reason:
            return reason
    return None


def command(policy: Policy, text: str, cwd: str) -> str | None:
    """Judge a shell command."""
    # Late, since the other tools need no parser.
    from supervisor.guard.shell import Shell
    from supervisor.guard.shell_state import RefusedError, ShellState, UnreadableError

    shell = Shell(policy, cwd)
    try:
        try:
            shell.show(shell.script(text))
        except (RefusedError, ImportError):  # A broken installation must not pass for a working guard.
            raise
        except Exception as error:  # noqa: BLE001 - Past a limit or a bug of ours, the text is simply not understood.
            if not isinstance(error, UnreadableError | RecursionError):
                policy.slips.append((text, _located(error)))
            ShellState(policy, cwd).doubt(text)
    except RefusedError as refusal:
        return str(refusal)
    return None


def _located(error: Exception) -> str:
    """Say where an error was raised. Its message is left out, since that could quote a file of credentials."""
    import traceback  # Late, since only a bug needs it.

    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {os.path.basename(frame.filename)}:{frame.lineno}"
