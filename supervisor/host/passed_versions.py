"""The versions of each agent CLI that have passed `rig doctor --agents` on this machine."""

import json

from supervisor.host import files
from supervisor.host.home import Home


def read(home: Home) -> dict[str, list[str]]:
    try:
        return dict(json.loads(home.tried.read_bytes()))
    except (FileNotFoundError, ValueError):
        return {}


def record(home: Home, runtime: str, version: str, *, passed: bool) -> None:
    known = read(home)
    others = [other for other in known.get(runtime, []) if other != version]
    home.create()
    files.write(home.tried, json.dumps(known | {runtime: [*others, version] if passed else others}))
