"""What this machine remembers of a shared store: where it is, and who this host is in it."""

import json
from typing import NamedTuple

from supervisor.host import files
from supervisor.host.home import Home


class Member(NamedTuple):
    name: str
    token: str  # Tells this RIG_HOME from another that takes the same name.
    trust: bool = False
    clones: tuple[str, ...] = ()  # The user's own, to be used rather than new ones.

    @classmethod
    def load(cls, home: Home) -> "Member | None":
        try:
            return cls(**json.loads(home.member.read_bytes()))
        except FileNotFoundError:
            return None

    def save(self, home: Home) -> None:
        files.write(home.member, json.dumps(self._asdict()))


def store_url(home: Home) -> str:
    return files.last_bytes(home.address, 1 << 16).decode().strip()
