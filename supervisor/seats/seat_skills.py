"""Giving a seat its skills, as copies in its own folder."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path

from supervisor import runtimes
from supervisor.host import files
from supervisor.host.home import Home
from supervisor.model.errors import RigError
from supervisor.model.rigs import Rig
from supervisor.model.seats import Seat
from supervisor.spec import skills

MAX_BYTES = 50 << 20


def choices(home: Home) -> dict[str, dict[str, dict[str, bool]]]:
    """Return the user's choices by repository, skill and role. They can be made before there is a rig."""
    return dict(json.loads(home.skills.read_bytes())) if home.skills.exists() else {}


def choose(home: Home, repo: Path, name: str, roles: Mapping[str, bool]) -> None:
    """Turn a skill on or off for some roles. A choice for everyone replaces the earlier ones."""
    with files.locked(home.root / "skills.lock"):
        by_repo = choices(home)
        by_skill = by_repo.setdefault(str(repo), {})
        earlier = {} if skills.EVERYONE in roles else by_skill.get(name, {})
        by_skill[name] = earlier | dict(roles)
        files.write(home.skills, json.dumps(by_repo, indent=1))


def known(home: Home, repo: Path | None) -> dict[str, skills.Skill]:
    """Return every skill that can be chosen, by name."""
    return skills.catalogue(repo, Path.home(), home.packs, runtimes.SKILL_FOLDERS)


def folders(home: Home, rig: Rig, seat: Seat) -> dict[str, str]:
    """Return the folder of each of a seat's skills.

    They were found on the host that ran `rig up`. Another host looks for them in its own clone, or else by name.
    """
    origin_repo = rig.clones.get(rig.origin, rig.repo)
    by_name = {}
    for name, folder in seat.spec.skills.items():
        if folder.startswith(f"{origin_repo}/"):
            folder = rig.repo + folder.removeprefix(origin_repo)
        by_name[name] = folder
    if by_name and seat.host != rig.origin:
        for name, skill in known(home, Path(rig.repo)).items():
            if name in by_name and not Path(by_name[name]).is_dir():
                by_name[name] = str(skill.folder)
    return by_name


def require_small_enough(name: str, folder: str) -> None:
    copied = (path for path in Path(folder).rglob("*") if ".git" not in path.relative_to(folder).parts)
    if sum(path.stat().st_size for path in copied if path.is_file()) > MAX_BYTES:
        raise RigError(
            f"The skill in {folder} is over {MAX_BYTES >> 20} MiB. Shrink it, or run: rig skills disable {name}"
        )


def copy_to(wanted: Mapping[str, str], target: Path) -> dict[str, skills.Skill]:
    """Copy skills into a seat's folder, and return them.

    One that has gone since `rig up` is left out: that is no reason for a seat not to come back at night.
    """
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir(parents=True)
    copied = {}
    for name, folder in wanted.items():
        if Path(folder, skills.FILE).is_file():
            require_small_enough(name, folder)
            shutil.copytree(folder, target / name, ignore=shutil.ignore_patterns(".git"), ignore_dangling_symlinks=True)
            copied[name] = skills.read(target / name, "")
    return copied
