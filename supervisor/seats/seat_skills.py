"""Giving a seat its skills, as copies in its own folder."""

import json
import re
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
    """By repository, so that they can be made before there is a rig."""
    return dict(json.loads(home.skills.read_bytes())) if home.skills.exists() else {}


def choose(home: Home, repo: Path, name: str, roles: Mapping[str, bool]) -> None:
    with files.locked(home.root / "skills.lock"):
        made = choices(home)
        mine = made.setdefault(str(repo), {})
        mine[name] = ({} if skills.EVERYONE in roles else mine.get(name, {})) | dict(roles)
        files.write(home.skills, json.dumps(made, indent=1))


def known(home: Home, repo: Path | None) -> dict[str, skills.Skill]:
    return skills.catalogue(repo, Path.home(), home.packs, runtimes.SKILL_FOLDERS)


def folders(home: Home, rig: Rig, seat: Seat) -> dict[str, str]:
    """Skills were found on the host that ran `rig up`. Another looks for them in its own clone, or by name."""
    there = rig.clones.get(rig.origin, rig.repo)
    found = {
        name: re.sub(f"^{re.escape(there)}(?=/)", lambda _: rig.repo, path) for name, path in seat.spec.skills.items()
    }
    offered = known(home, Path(rig.repo)) if seat.host != rig.origin and found else {}
    return found | {
        name: str(offered[name].folder) for name in found if name in offered and not Path(found[name]).is_dir()
    }


def copy_to(wanted: Mapping[str, str], target: Path) -> dict[str, skills.Skill]:
    """A skill that has gone since `rig up` is left out: that is no reason for a seat not to come back at night."""
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir(parents=True)
    found = {}
    for name, folder in wanted.items():
        if Path(folder, skills.FILE).is_file():
            if sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file()) > MAX_BYTES:
                raise RigError(f"The skill in {folder} is over {MAX_BYTES >> 20} MiB. Run: rig skills disable {name}")
            shutil.copytree(folder, target / name, ignore=shutil.ignore_patterns(".git"), ignore_dangling_symlinks=True)
            found[name] = skills.read(target / name, "")
    return found
