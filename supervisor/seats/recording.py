"""Copying what a seat has run from its CLI's session files to the store, where it stays with the row.

How far each file has been read is kept in the seat's folder. Reading a part twice does no harm.
"""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from supervisor import runtimes
from supervisor.context import Context
from supervisor.host import files
from supervisor.model.actions import Action, ActionKind, ActionState
from supervisor.model.errors import RigError
from supervisor.model.rigs import RigKind
from supervisor.model.rows import Assignment
from supervisor.model.seats import Launch, Seat
from supervisor.model.text import clean
from supervisor.rules import actions
from supervisor.runtimes import sessions
from supervisor.runtimes.sessions import Began, Ended, Entry, Prompted, Spawned, Withdrawn
from supervisor.seats import screening, transcript

LONGEST_LINE = 16 << 20  # A longer entry is skipped.
LINES_AT_ONCE = 2000
MOST_CONVERSATIONS = 20  # Of one seat, whose places are remembered.
MASKED = 100_000  # Characters at each end of an output. It is more than is kept by the length of the longest secret.


@dataclass
class Place:
    """How far one file has been read."""

    offset: int = 0
    turn_at: float = 0


@dataclass
class Conversation:
    runtime: str
    since: float  # What it has from before is not this seat's.
    places: dict[str, Place] = field(default_factory=dict)  # In its own file, and in those of its sub-agents.


@dataclass
class Progress:
    """How far all of a seat's files have been read. It is kept in record.json."""

    at: float = 0
    conversations: dict[str, Conversation] = field(default_factory=dict)  # By file; the latest is last.
    pane: tuple[int, int] = (0, 0)  # Which raw transcript, and how far.

    @classmethod
    def load(cls, path: Path) -> "Progress":
        try:
            saved = json.loads(path.read_bytes())
        except (FileNotFoundError, ValueError):
            return cls()
        conversations = {}
        for log, fields in saved["conversations"].items():
            places = {name: Place(**place) for name, place in fields["places"].items()}
            conversations[log] = Conversation(fields["runtime"], fields["since"], places)
        return cls(saved["at"], conversations, (saved["pane"][0], saved["pane"][1]))


def has_session_file(seat: Seat) -> bool:
    return seat.runtime in sessions.READERS and not runtimes.is_custom(seat)


def catch_up(context: Context, seat: Seat, launch: Launch | None = None) -> None:
    """Record all that is new. It can take a second, so it is not for the sweep."""
    folder = context.home.seat(seat.name)
    if not (seat.is_agent and context.runs(seat) and folder.is_dir()) or context.rig(seat.rig).kind != RigKind.TEAM:
        return
    with files.locked(folder / "record.lock"):
        current = context.store.seats.get(seat.name)
        if current:
            progress = Progress.load(folder / "record.json")
            Recorder(context, current, progress).run(launch or context.store.launches.get(current.launch))
            files.write(folder / "record.json", json.dumps(asdict(progress)), durable=False)


def try_to_catch_up(context: Context, seat: Seat, launch: Launch | None = None) -> None:
    """Record all that is new, and ignore a failure, as on a full disk. The supervisor's next look reports it."""
    with suppress(RigError, OSError):
        catch_up(context, seat, launch)


class Recorder:
    """Reads on in one seat's files, and moves `progress` as it goes."""

    def __init__(self, context: Context, seat: Seat, progress: Progress) -> None:
        self.context = context
        self.store = context.store
        self.seat = seat
        self.progress = progress

    def run(self, launch: Launch | None) -> None:
        now = time.time()
        known = self.progress.conversations
        log = launch.log if launch and has_session_file(self.seat) else None
        if log:
            known[log] = known.pop(log, Conversation(self.seat.runtime, self.seat.usage.since))
        for old in list(known)[:-MOST_CONVERSATIONS]:
            del known[old]
        for name, conversation in list(known.items())[-2:]:  # The one before may have had a last word.
            self._read_conversation(Path(name), conversation)
        # Under a wrapper, such as a container, the file that the CLI names may not be on this machine.
        is_hidden = bool(self.seat.spec.wrap and log and not Path(log).is_file())
        self._read_pane(now, keep=is_hidden or not has_session_file(self.seat))
        self._adopt_work_without_row()
        self.progress.at = now

    def _read_conversation(self, log: Path, conversation: Conversation) -> None:
        runtime = runtimes.of(self.seat._replace(runtime=conversation.runtime))
        waiting = list(dict.fromkeys([log, *runtime.usage_logs(log), *map(Path, conversation.places)]))
        for path in waiting:
            if not self._may_read(path):
                continue
            place = conversation.places.setdefault(str(path), Place())
            for entries in _new_entries(path, place, sessions.READERS[conversation.runtime]):
                self._apply(entries, log.stem, place, conversation.since, subagent=path != log)
                children = (sessions.spawned_log(log, entry) for entry in entries if isinstance(entry, Spawned))
                waiting.extend(child for child in children if child and child not in waiting)

    def _may_read(self, path: Path) -> bool:
        """Say whether a file may be read. A sandboxed seat names it, and must not be shown what its sandbox hides."""
        is_within = not self.seat.spec.sandbox or path.resolve().is_relative_to(self.context.home.seat(self.seat.name))
        return is_within and path.is_file()

    def _apply(self, entries: Sequence[Entry], session: str, place: Place, since: float, *, subagent: bool) -> None:
        """Store the actions in a batch of entries. Masking is slow, so it is all done before the store is written."""
        stored = self.store.actions.running(self.seat.name, session) if entries else []
        by_call: dict[str, Action | None] = {action.call: action for action in stored}  # None is a withdrawn one.
        turn_starts: dict[str, float] = {}
        for entry in entries:
            match entry:
                case Prompted(at):
                    place.turn_at = at
                case Began(call, at, kind, what, supersedes) if at >= since and not by_call.get(call):
                    action = Action(self.seat.rig, self.seat.name, session, call, at, kind, self._describe(kind, what))
                    if supersedes:
                        _withdraw_running_twin(by_call, action)
                    by_call[call] = action._replace(subagent=subagent)
                    turn_starts[call] = place.turn_at
                case Ended():
                    self._end(by_call, entry)
                case Withdrawn(call) if by_call.get(call):
                    by_call[call] = None
        changed = [action for action in by_call.values() if action and action not in stored]
        withdrawn = [action for action in stored if not by_call[action.call]]
        self._write(changed, turn_starts, withdrawn)

    def _end(self, by_call: dict[str, Action | None], entry: Ended) -> None:
        call, state, status, output = entry
        action = by_call.get(call)
        if not action or not _is_running(action):
            return
        if action.kind == ActionKind.EDIT:
            status = None
            if state != ActionState.FAILED:
                output = ""
        by_call[call] = action._replace(state=state, status=status, output=self._masked_and_cut(output))

    def _write(
        self, changed: Sequence[Action], turn_starts: dict[str, float], withdrawn: Sequence[Action] = ()
    ) -> None:
        if not (changed or withdrawn):
            return
        store = self.store
        with store.transaction():
            for action in withdrawn:
                store.actions.delete(action)
            if changed:
                self._write_changed(changed, turn_starts)

    def _write_changed(self, changed: Sequence[Action], turn_starts: dict[str, float]) -> None:
        """Update the stored actions, and add each new one to the row that it was done for."""
        store = self.store
        earliest = min(turn_starts.get(action.call) or action.at for action in changed)
        assignments = store.assignments.owned_since(self.seat.name, earliest)
        grown_rows = set()
        for action in changed:
            if action.id:
                store.actions.update(action, state=action.state, status=action.status, output=action.output)
            elif not store.actions.has(action):
                assignment = actions.owner(assignments, action.at, turn_starts[action.call], subagent=action.subagent)
                if assignment:
                    action = action._replace(row_id=assignment.row_id, assignment=assignment.id)
                store.actions.add(action)
                grown_rows.add(action.row_id)
        for row_id in grown_rows:
            store.actions.trim(self.seat.name, row_id, actions.MOST_ACTIONS)

    def _read_pane(self, now: float, *, keep: bool) -> None:
        """Store all that the pane has shown since the last look, as one action."""
        path = self.context.home.transcript(self.seat.name)
        # What it showed before the first look may be of any of the seat's earlier rows.
        if not keep or (not self.progress.at and self.store.assignments.last_ending(self.seat.name, now)):
            self.progress.pane = transcript.end_of(path)
            return
        data, self.progress.pane = transcript.after(path, self.progress.pane)
        text = self._masked_and_cut(transcript.plain(data), actions.MAX_SCREEN)
        if text:
            action = Action(self.seat.rig, self.seat.name, "", repr(now), now, ActionKind.SCREEN, "", ActionState.OK)
            self._write([action._replace(output=text)], {action.call: self.progress.at})

    def _adopt_work_without_row(self) -> None:
        """When `rig done` has made a row of the seat's own commits, give that row the actions that led to them."""
        for assignment in self.store.assignments.owned_since(self.seat.name, self.progress.at):
            if self._began_without_row(assignment):
                self.store.actions.adopt(assignment, self._start_of_work(assignment))

    def _began_without_row(self, assignment: Assignment) -> bool:
        row = None if assignment.brief else self.store.rows.get(assignment.row_id)
        return bool(row and row.created_by == self.seat.name and self.store.assignments.of(row.id)[0] == assignment)

    def _start_of_work(self, assignment: Assignment) -> float:
        """Return when the seat's last row ended, or when its earlier work was salvaged if that is later."""
        salvaged = self.store.events.latest(5, type="work.salvaged", seat=self.seat.name)
        moments = [event.at for event in salvaged if event.at < assignment.started_at]
        return max([*moments, self.store.assignments.last_ending(self.seat.name, assignment.started_at)])

    def _describe(self, kind: ActionKind, what: str) -> str:
        if kind == ActionKind.EDIT:
            what = ", ".join(name.removeprefix(f"{self.seat.worktree}/") for name in what.split("\n"))
        return self._masked_and_cut(what)

    def _masked_and_cut(self, text: str, most: int = actions.MAX_TEXT) -> str:
        """Make a text fit to store. It is masked before it is cut, or half of a secret could be left."""
        if len(text) > 2 * MASKED:
            text = f"{text[:MASKED]}\n{text[-MASKED:]}"
        text = clean(text).strip("\n").rstrip()
        return actions.shortened(self._mask(text), most) if text else ""

    @cached_property
    def _mask(self) -> Callable[[str], str]:
        return screening.output_mask(self.context, self.context.rig(self.seat.rig), self.seat)


def _is_running(action: Action) -> bool:
    return action.state == ActionState.RUNNING


def _withdraw_running_twin(by_call: dict[str, Action | None], new: Action) -> None:
    """Withdraw the latest running action that has the same command as a new one, which takes its place."""
    twins = [action for action in by_call.values() if action and _is_running(action) and action.command == new.command]
    if twins:
        latest = max(twins, key=lambda action: action.at)
        by_call[latest.call] = None


def _new_entries(path: Path, place: Place, reader: Callable[[Any], Iterator[Entry]]) -> Iterator[list[Entry]]:
    """Yield a file's new entries in batches. A last line that is still being written is left for the next time."""
    with suppress(FileNotFoundError, PermissionError), path.open("rb") as file:
        if file.seek(0, 2) < place.offset:  # The CLI has written it anew.
            place.offset = 0
        file.seek(place.offset)
        lines = iter(lambda: file.readline(LONGEST_LINE), b"")
        while True:
            entries: list[Entry] = []
            size = 0
            for line in islice(lines, LINES_AT_ONCE):
                if not line.endswith(b"\n") and len(line) < LONGEST_LINE:
                    lines = iter(())
                    break
                size += len(line)
                with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
                    entries += list(reader(json.loads(line)))
            if not size:
                return
            yield entries
            place.offset += size
