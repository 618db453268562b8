"""The environment that seats, setup commands and checks run in."""

import json
import os
import re
import shlex
import sys
from collections.abc import Mapping

from supervisor import runtimes
from supervisor.host import files, login, ssh_agent
from supervisor.host.home import Home

# Those that describe the caller's terminal, shell, seat or git command, and those that a shell will not assign.
NOT_INHERITED = (
    r"TMUX|TMUX_PANE|STY|TERM|TERM_PROGRAM\w*|COLUMNS|LINES|PWD|OLDPWD|SHLVL|_|PORT|RIG_(SEAT|TRUNK|SCRATCH|LAUNCH_ID|PORT|SPOOL|JOB|HOME|CONTINUING|HEAVY)|RIG_WORKTREE_NAME"
    r"|GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|PYTHON_REFRESH)|SHELLOPTS|BASHOPTS|BASH_VERSINFO|E?UID|PPID"
    r"|RIG_(URL|API_TOKEN|WEBHOOK_SECRET|STORE)"  # With these a seat would act as the user, or on another machine.
)


def inherited() -> dict[str, str]:
    """Return the part of this process's environment that seats get."""
    env = {name: value for name, value in os.environ.items() if _is_inherited(name)}
    env.setdefault("PATH", os.defpath)
    env.setdefault("LANG", "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8")
    return env


def _is_inherited(name: str) -> bool:
    is_shell_name = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) is not None
    return is_shell_name and not re.fullmatch(NOT_INHERITED, name) and not runtimes.is_marker(name)


def save(home: Home, rig: str, base: Mapping[str, str], seats: Mapping[str, Mapping[str, str]]) -> None:
    """Write down a rig's environment and each seat's own variables, for every later launch."""
    folders = login.real_folders(base.get("PATH", ""))
    home.found_folders(rig).unlink(missing_ok=True)
    files.write(home.environment(rig), json.dumps({"base": base, "seats": seats, "folders": folders}))
    ssh_agent.adopt(home, rig, base)


def exports(env: Mapping[str, str]) -> str:
    """Return the lines of shell that set these variables."""
    return "".join(f"export {name}={shlex.quote(value)}\n" for name, value in env.items())
