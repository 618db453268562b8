"""Who is calling, and which rig or seat they mean."""

import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from supervisor.context import Context
from supervisor.host import daemon, processes
from supervisor.host.git import locate
from supervisor.model.errors import BadInput, FieldName, NotFound, RigError
from supervisor.model.names import HUMAN
from supervisor.model.rigs import Rig, RigKind, RigState
from supervisor.model.seats import Launch, Seat
from supervisor.model.text import listed, suggest
from supervisor.seats import process_tree

# The import inside `_inherited` keeps what launching a seat needs out of everyday commands.

START_SECONDS = 5


def seat_of(context: Context, launch: str) -> Seat:
    """Return the seat that a launch belongs to, or refuse a launch that has ended."""
    seat = context.store.seats.launched_as(launch)
    if not seat:
        raise RigError(
            "This process belongs to a launch that has ended (RIG_LAUNCH_ID is stale), so it may not act. "
            "If you are an agent, stop here. If you are the user, use another shell."
        )
    return seat


def calling_seat(context: Context) -> Seat | None:
    """Return the seat that this process runs in, known by its environment or by its ancestors."""
    launch_id = os.environ.get("RIG_LAUNCH_ID")
    if launch_id:
        return seat_of(context, launch_id)
    started = [_once_started(context, launch) for launch in context.store.launches.live()]
    launches = {launch.pid: launch for launch in started}
    if launches:
        for pid in processes.ancestors():
            if pid in launches and process_tree.is_alive(launches[pid]):
                return seat_of(context, launches[pid].id)
    return None


def _once_started(context: Context, launch: Launch) -> Launch:
    """Wait a moment for a new launch's process to be recorded. It is already running, and could pass for the user."""
    while launch.pid is None and launch.ended_at is None and abs(time.time() - launch.started_at) < START_SECONDS:
        time.sleep(0.01)
        launch = context.store.launches.get(launch.id) or launch
    return launch


class Session:
    """One caller's access to the store. The caller is a seat, or else the user."""

    def __init__(self, context: Context, caller: Seat | None, folder: Path | None = None, *, actor: str = "") -> None:
        """With an `actor`, the session acts inside another's transaction, and that one wakes the supervisor."""
        self.context = context
        self.store = context.store
        self.home = context.home
        self.caller = caller
        self.folder = folder
        self.actor = actor or (caller.name if caller else HUMAN)
        self.wakes = not (caller or actor)
        self.has_users_word = self.actor == HUMAN  # Whether its rows may have `verify` commands, which rig runs.

    def quietly(self) -> "Session":
        """Make a session of the same caller, for work inside this one's transaction."""
        quiet = Session(self.context, self.caller, actor=self.actor)
        quiet.has_users_word = self.has_users_word
        return quiet

    def require_human(self, action: str) -> None:
        """Refuse a seat. `action` completes "Only the user may ..."."""
        if self.caller:
            raise RigError(f"Only the user may {action}. If it is needed, say what and why with: rig ask")

    @property
    def is_operator(self) -> bool:
        """Whether the caller is the operator."""
        return self.caller is not None and self.context.rig(self.caller.rig).kind == RigKind.OPERATOR

    def require_clone(self, rig: Rig) -> Rig:
        """Return the rig, or refuse if this machine has no clone of its repository."""
        if not self.context.has_clone(rig):
            raise RigError(
                f"This machine has no clone of {rig.name}. Run that on {rig.leader}, or first: rig host join"
            )
        return rig

    def require_of(self, named: str | None, what: str, its_rig: str) -> None:
        """Refuse what belongs to another rig than the one that the caller has named, if any."""
        if named and self.rig(named).name != its_rig:
            raise RigError(f"{what} belongs to {its_rig}, not {named}, so nothing was done. Check which rig you mean.")

    def require_lead_or_human(self, rig: Rig, action: str) -> None:
        """Refuse every seat but this rig's lead."""
        is_lead = self.caller is not None and self.caller.role == "lead" and self.caller.rig == rig.name
        if not is_lead:
            self.require_human(action)

    def require_seat(self, command: str) -> Seat:
        """Return the calling seat as it now is, or refuse the user."""
        if not self.caller:
            raise RigError(f"`rig {command}` is for a seat to run. To see the rows: rig queue list")
        return self.context.seat(self.caller.name)

    def require_visible(self, paths: Iterable[str]) -> None:
        """Refuse paths that the caller's sandbox hides.

        The supervisor runs a sandboxed seat's commands, and must not read for it what it could not read itself.
        """
        seat = self.caller
        if seat and seat.spec.sandbox:
            for path in (Path(name).resolve() for name in paths):
                if not (path.is_relative_to(seat.worktree) or path.is_relative_to(self.home.scratch(seat.name))):
                    raise RigError(f"{path} is outside your worktree. Copy it to $RIG_SCRATCH, and name the copy.")

    def wake(self) -> None:
        """Make sure that there is a supervisor for the work just stored. A seat never starts one."""
        if self.wakes and (self.context.member or not self.context.is_shared):
            try:
                daemon.start(self.home, _inherited)
            except (RigError, OSError) as error:
                raise RigError(f"{error}\nWhat you asked for is stored: do not repeat it. Run: rig tick") from None

    def wake_for(self, rig: Rig) -> None:
        """Make sure that there is a supervisor for a change to this rig, unless the rig is down."""
        if rig.state != RigState.DOWN:
            self.wake()

    def watching(self) -> Callable[[str], bool]:
        """Return a function that says whether a host's supervisor is running."""
        is_running_here = daemon.pid(self.home) is not None
        cluster = self.store.hosts.cluster()

        def is_watched(host: str) -> bool:
            if not self.context.is_shared or host == self.context.host:
                return is_running_here
            return cluster.alive(host)

        return is_watched

    def repo(self) -> Path | None:
        """Return the main checkout of the repository that the caller is in, if any."""
        try:
            return locate.main_checkout(self.folder) if self.folder else None
        except OSError:
            return None

    def likely_rigs(self) -> list[Rig]:
        """List the rigs that a caller who names none may mean: a seat's own, this repository's, or else all."""
        if self.caller and not self.is_operator:
            return [self.context.rig(self.caller.rig)]
        rigs = self.store.rigs.all(RigKind.TEAM) or self.store.rigs.all(RigKind.OPERATOR)
        repo = str(self.repo()) if len(rigs) > 1 else None
        return [rig for rig in rigs if rig.repo == repo] or rigs

    def rig(self, name: str | None) -> Rig:
        """Return the rig with this name, or with no name the only one that fits."""
        if name:
            rig = self.store.rigs.get(name)
            if not rig:
                raise NotFound(f"There is no rig {name}. {suggest(name, (rig.name for rig in self.store.rigs.all()))}")
            return rig
        rigs = self.likely_rigs()
        if not rigs:
            raise RigError("There is no rig yet. Start one in your repository: rig up pair")
        if len(rigs) > 1:
            raise BadInput(f"Which rig? Name one of {listed(rig.name for rig in rigs)}, with ", FieldName("rig"), ".")
        self._refuse_writes_from_other_repo(rigs[0].name)
        return rigs[0]

    def _refuse_writes_from_other_repo(self, name: str) -> None:
        """Let the user only read a rig that they have not named, if they are in another repository."""
        repo = None if self.caller else self.repo()
        if not repo:
            return
        rig = self.context.rig(name)
        if rig.kind == RigKind.TEAM and rig.repo != str(repo):
            self.store.database.refusal = RigError(
                f"The rig {rig.name} is on {rig.repo}, and this is another repository, so nothing was done. "
                "If you mean it, add ",
                FieldName("rig"),
                f" {rig.name}. To start a team here: rig up pair",
            )

    def team(self, name: str | None) -> Rig:
        """Return the rig that is meant, and refuse one that cannot have rows."""
        rig = self.rig(name)
        if rig.kind != RigKind.TEAM:
            advice = "Leave that to the user" if self.caller and not self.is_operator else "Start a team: rig up core"
            raise RigError(f"{rig.name} is the {rig.kind}, which builds nothing. {advice}")
        return rig

    def address(self, name: str, rig: str | None) -> tuple[str, str | None]:
        """Split a seat's name from its rig, which is named in it, beside it or not at all. Refuse two that differ."""
        local_name, at, rig_in_name = name.partition("@")
        if not at:
            return name, self.rig(rig).name if rig else None
        if not rig_in_name:
            raise BadInput(f"{name} has no rig after its @. Name the rig, or leave the @ out.")
        self.require_of(rig, name, rig_in_name)
        return local_name, rig_in_name

    def seat(self, name: str, rig: str | None = None) -> Seat:
        """Return the seat that a full or short name means."""
        local_name, rig = self.address(name, rig)
        if not rig and self.caller and not self.is_operator:
            rig = self.caller.rig  # To reach another rig, a seat must name it.
        matches = self._seats_called(local_name, rig)
        if len(matches) > 1:
            raise BadInput(f"{name} fits several seats. Name one of: {listed(seat.name for seat in matches)}")
        if not matches:
            is_full = "@" in name
            known = [
                seat.name if is_full or rig not in (None, seat.rig) else seat.local_name
                for seat in self.store.seats.all()
            ]
            raise NotFound(f"There is no seat {name}. {suggest(name, set(known))} See: rig ps --nodes")
        if not rig:
            self._refuse_writes_from_other_repo(matches[0].rig)
        return matches[0]

    def _seats_called(self, local_name: str, rig: str | None) -> list[Seat]:
        """List the seats that a short name fits best. Those of the likely rigs win, and then exact names."""
        matches = [seat for seat in self.store.seats.called(local_name) if rig in (None, seat.rig)]
        if len(matches) <= 1:
            return matches
        likely = {team.name for team in self.likely_rigs()}
        matches = [seat for seat in matches if seat.rig in likely] or matches
        return [seat for seat in matches if seat.local_name == local_name] or matches


def _inherited() -> dict[str, str]:
    from supervisor.seats import environment

    return environment.inherited()
