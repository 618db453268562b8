"""The supervisor's process, the store, and what is cleared away or put aside."""

from typing_extensions import TypedDict

from supervisor.host import daemon, installation
from supervisor.host.home import Home


class SupervisorView(TypedDict):
    pid: int | None
    log: str


class RevivalView(TypedDict):
    cursor: int  # The latest event before `rig tick` began.
    did: list[str]


class StoreView(TypedDict):
    engine: str
    location: str
    version: int
    bytes: int
    host: str | None
    counts: dict[str, int]


class BackupView(TypedDict):
    path: str
    bytes: int
    counts: dict[str, int]


class MovedStoreView(TypedDict):
    location: str
    original: str
    host: str
    counts: dict[str, int]


class RestoredStoreView(TypedDict):
    path: str
    replaced: str | None
    landed: list[int]
    rigs: list[str]


class ForcedDownView(TypedDict):
    """A rig whose seats were stopped without the store."""

    name: str | None
    state: str
    stopped: list[str]
    warning: str


class CollectedView(TypedDict):
    """Something that `rig gc` has looked at."""

    rig: str
    kind: str
    name: str
    action: str
    reason: str | None


class SalvageView(TypedDict):
    id: str
    ref: str
    rig: str
    seat: str
    commit: str
    at: str
    summary: str


class RestoredSalvageView(SalvageView):
    branch: str


def supervisor_view(home: Home) -> SupervisorView:
    """Say whether the supervisor runs. It needs no store, so it works when that is broken."""
    installation.keep_current(home)  # The scripts in RIG_HOME count on it.
    return {"pid": daemon.pid(home), "log": str(home.log)}
