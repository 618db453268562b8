"""Following the user's ssh agent from one login to the next.

Seats and the supervisor are given a link in RIG_HOME as their SSH_AUTH_SOCK, so they need no restart when it moves.
"""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from supervisor.host import files, programs
from supervisor.host.home import Home

VARIABLE = "SSH_AUTH_SOCK"
SUPERVISORS = "@supervisor"  # Each rig's link has the rig's name.
MAX_PATH = 103  # Of a socket, on macOS.
PATIENCE = 5
# The part of a socket's path that is new at each login: with OpenSSH before 10.1, since then, and with launchd.
RANDOM = {
    r"/ssh-[^/]+/agent\.\d+$": "ssh-*/agent.*",
    r"/s\.[^/]+\.(agent|sshd)\.[^/]+$": "s.*",
    r"/com\.apple\.launchd\.[^/]+/Listeners$": "com.apple.launchd.*/Listeners",
}


def answers(path: str | Path) -> bool:
    """Say whether anything listens at a socket."""
    import socket  # Late, since every command comes through this module.

    with suppress(OSError), socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(PATIENCE)
        connection.connect(os.path.realpath(path) if len(os.fsencode(path)) > MAX_PATH else str(path))
        return True
    return False


def _keys(path: str | Path) -> set[str]:
    """Return the public keys that an agent holds."""
    env = {"PATH": os.environ.get("PATH", os.defpath), VARIABLE: str(path)}
    try:
        result = programs.run(["ssh-add", "-L"], seconds=PATIENCE, env=env)
    except OSError:
        return set()
    if result.status:
        return set()
    return {" ".join(line.split()[:2]) for line in result.output.splitlines()}


def address(home: Home, name: str) -> str | None:
    """Return what SSH_AUTH_SOCK is to be, if the link exists."""
    link = home.agents / name
    if not link.is_symlink():
        return None
    return str(link) if len(os.fsencode(link)) <= MAX_PATH else os.readlink(link)


def links(home: Home) -> list[Path]:
    return [path for path in home.agents.glob("[!.]*") if path.is_symlink()]


def adopt(home: Home, name: str, env: Mapping[str, str]) -> None:
    """Use the agent of an environment that the user has chosen, unless it is stale and another is known."""
    link = home.agents / name
    agent = _agent_of(home, env)
    if agent and (answers(agent) or not link.is_symlink()):
        files.write(link.with_suffix(".chosen"), agent, durable=False)
        link.with_suffix(".pub").unlink(missing_ok=True)
        _point(link, agent)


def offer(home: Home, env: Mapping[str, str]) -> None:
    """Point each link whose agent is gone at the agent in this environment."""
    agent = _agent_of(home, env)
    if not agent:
        return
    for link in links(home):
        if os.readlink(link) != agent and not answers(link) and answers(agent):
            _point(link, agent)


def _agent_of(home: Home, env: Mapping[str, str]) -> str:
    agent = env.get(VARIABLE, "")
    if Path(agent).parent == home.agents:
        agent = os.readlink(agent) if os.path.islink(agent) else ""
    return agent if os.path.isabs(agent) else ""


def repair(home: Home, *, learn: bool = False) -> None:
    """Point each link whose agent is gone at a replacement, and delete the links of removed rigs.

    With `learn`, also record the keys that the working agents now hold.
    """
    for link in links(home):
        chosen = os.fsdecode(files.last_bytes(link.with_suffix(".chosen"), 4096))
        if link.name != SUPERVISORS and not home.environment(link.name).exists():  # The rig was removed.
            for suffix in ("", ".pub", ".chosen"):
                link.with_suffix(suffix).unlink(missing_ok=True)
        elif chosen and chosen != os.readlink(link) and answers(chosen):  # Such as a password manager's, started late.
            _point(link, chosen)
        elif answers(link):
            if learn:
                _note_keys(link)
        else:
            successor = _find_successor(link)
            if successor:
                _point(link, str(successor))


def _find_successor(link: Path) -> Path | None:
    """Find an agent of the same user that holds one of the old agent's keys.

    The user never gave rig access to any other agent.
    """
    old = os.readlink(link)
    keys = set(_known_keys(link))
    for random_part, pattern in RANDOM.items():
        match = re.search(random_part, old)
        if keys and match:
            for path in Path(old[: match.start()]).glob(pattern):
                if _is_own_agent(path) and keys & _keys(path):
                    return path
    return None


def _is_own_agent(path: Path) -> bool:
    try:
        return path.lstat().st_uid == os.getuid() and path.is_socket() and answers(path)
    except OSError:
        return False


def _known_keys(link: Path) -> list[str]:
    return files.last_bytes(link.with_suffix(".pub"), 1 << 20).decode().splitlines()


def _note_keys(link: Path) -> None:
    known = set(_known_keys(link))
    new = _keys(os.readlink(link)) - known
    if new:
        files.write(link.with_suffix(".pub"), "".join(f"{key}\n" for key in sorted(known | new)), durable=False)


def _point(link: Path, target: str) -> None:
    link.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = link.with_name(f".{os.urandom(6).hex()}.tmp")
    draft.symlink_to(target)
    draft.replace(link)
    if answers(link):
        _note_keys(link)
