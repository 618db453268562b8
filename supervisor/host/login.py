"""Keeping a saved environment usable after the login that it came from has ended, or its programs have moved."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from supervisor.host import files, programs, ssh_agent
from supervisor.host.home import Home

TEMPORARY = ("TMPDIR", "TMP", "TEMP", "XDG_RUNTIME_DIR")
VERSION = re.compile(r"\d+(?:\.\d+)+(?:_\d+)?")
SHELL_SECONDS = 20
MOST_FOLDERS = 200


def offer(home: Home) -> None:
    """Note the ssh agent and the PATH that the user's login has now. It is called from their own commands."""
    if not home.machine.exists():
        return
    with suppress(OSError):
        ssh_agent.offer(home, os.environ)
        # Added to what is known, since a command from cron has next to nothing on its PATH.
        known = _offered_folders(home)
        folders = [folder for folder in os.get_exec_path() if os.path.isabs(folder)]
        if set(folders) - set(known):
            latest = list(dict.fromkeys([*folders, *known]))[:MOST_FOLDERS]
            files.write(home.latest_path, os.pathsep.join(latest), durable=False)


def _offered_folders(home: Home) -> list[str]:
    return os.fsdecode(files.last_bytes(home.latest_path, 1 << 20)).split(os.pathsep)


def refreshed(home: Home, rig: str, saved: Mapping[str, str], real: Mapping[str, str]) -> dict[str, str]:
    """Bring a rig's environment up to date. `real` is what `real_folders` said when it was saved."""
    lost = lost_folders(saved)
    env = {name: value for name, value in saved.items() if name not in lost}
    agent = ssh_agent.address(home, rig)
    if agent and ssh_agent.VARIABLE in env:
        env[ssh_agent.VARIABLE] = agent
    if "PATH" in env:
        entries = _followed(env["PATH"], real)
        added = os.fsdecode(files.last_bytes(home.found_folders(rig), 1 << 16)).splitlines()
        env["PATH"] = os.pathsep.join([*entries, *(folder for folder in added if folder not in entries)])
    return env


def lost_folders(env: Mapping[str, str]) -> list[str]:
    """Recreate missing temporary folders, and return the variables whose folders could not be made."""
    return [name for name in TEMPORARY if os.path.isabs(env.get(name, "")) and not _make_again(env[name])]


def _make_again(folder: str) -> bool:
    """Make a folder but not its parents, since a missing parent may be a disk that is not mounted."""
    if not os.path.isdir(folder):
        with suppress(OSError):
            os.mkdir(folder, 0o700)
    return os.access(folder, os.W_OK) and os.path.isdir(folder)


def real_folders(path: str) -> dict[str, str]:
    """Return where each folder of a PATH leads."""
    entries = filter(os.path.isabs, path.split(os.pathsep))
    return {entry: os.path.realpath(entry) for entry in entries if os.path.isdir(entry)}


def _followed(path: str, real: Mapping[str, str]) -> list[str]:
    """Return a PATH's folders, with a replacement for each that has gone.

    Such a folder is a link made for one login, as by fnm, or a version that nvm or brew removed.
    """
    entries = []
    for entry in path.split(os.pathsep):
        if entry in real and not os.path.isdir(entry):
            entry = real[entry] if os.path.isdir(real[entry]) else next(_other_versions(real[entry]), entry)
        entries.append(entry)
    return entries


def _other_versions(folder: str) -> Iterator[str]:
    """Find the folders whose path is the same but for a version number, the highest first."""
    import glob  # Late, since every command comes through this module.

    def number(path: str) -> list[int]:
        return [int(part) for version in VERSION.findall(path) for part in re.split("[._]", version)]

    pattern = "[0-9]*".join(map(glob.escape, VERSION.split(folder)))
    siblings = [path for path in glob.glob(pattern) if path != folder and VERSION.split(path) == VERSION.split(folder)]
    yield from sorted(filter(os.path.isdir, siblings), key=number, reverse=True)


def find_moved(home: Home, rig: str, program: str, env: Mapping[str, str]) -> bool:
    """Look for a program that is no longer on the rig's PATH, and put its folder at the end of that."""
    for folder in _likely_folders(home, env):
        file = Path(folder, program)
        if os.path.isabs(folder) and file.is_file() and os.access(file, os.X_OK):
            with home.found_folders(rig).open("ab") as record:
                record.write(os.fsencode(f"{folder}\n"))
            return True
    return False


def _likely_folders(home: Home, env: Mapping[str, str]) -> Iterator[str]:
    yield from _offered_folders(home)
    for entry in env.get("PATH", "").split(os.pathsep):
        yield from _other_versions(entry)
    yield f"{env.get('HOME', '.')}/.local/bin"
    yield from _path_of_a_new_terminal(env).split(os.pathsep)


def _path_of_a_new_terminal(env: Mapping[str, str]) -> str:
    """Return the PATH of a login shell. It is interactive too, since that is where version managers start."""
    import tempfile  # Late, since every command comes through this module.

    if not env.get("SHELL"):
        return ""
    command = [env["SHELL"], "-l", "-i", "-c", "echo; /usr/bin/env"]
    # A file, because an agent that the profile starts would keep a pipe open.
    with tempfile.TemporaryFile() as output:
        with suppress(OSError):
            programs.run(
                command, seconds=SHELL_SECONDS, env=env, cwd="/", stdout=output, errors_to_output=True, new_session=True
            )
        output.seek(0)
        paths = re.findall(r"(?m)^PATH=(.*)$", os.fsdecode(output.read()))
    return paths[-1] if paths else ""
