"""The standing conditions that need the user. Each has a cause, so that it is asked once for as long as it holds."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from supervisor.model.ask_kinds import AskKind, Option
from supervisor.model.asks import Ask
from supervisor.model.impasses import Impasse
from supervisor.model.messages import Message
from supervisor.model.missions import MissionBranch
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.seats import DesiredState, LimitKind, Seat, SeatState
from supervisor.model.settings import StageKind
from supervisor.model.text import age, listed
from supervisor.rules import escalation, holds, limit_retries, pull_requests, waits
from supervisor.rules.dispatch import Decision

UNSENT_TEXT_PATIENCE = 600
DIALOG_PATIENCE = 60
SHOW_THE_SCREEN = (AskKind.DIALOG, AskKind.UNKNOWN, AskKind.STUCK)


def about_rows(rig: Rig, rows: Sequence[Row], decisions: Sequence[Decision], seats: Sequence[Seat]) -> Iterator[Ask]:
    """Yield an ask for the rows that cannot move. Those that are stopped by the same thing share one."""
    for impasse, (row, *others) in stopped_rows(rows, decisions, seats).items():
        text = f"Row {row.id} ({row.summary}) cannot move: {impasse.text_for(row.id)}"
        if others:
            text += f"\nNor can row {listed(other.id for other in others)}."
        yield Ask(rig.name, AskKind.ROW, text, cause=f"row:{row.id}", row_id=row.id)
    yield from about_circle(rig, _circle(rows, decisions))


def about_circle(rig: Rig, circle: Sequence[int]) -> Iterator[Ask]:
    if circle:
        text = f"Rows {listed(circle)} wait for each other in a circle. Edit or cancel one: rig queue why {min(circle)}"
        yield Ask(rig.name, AskKind.CIRCLE, text, cause=f"circle:{min(circle)}")


def stopped_rows(rows: Sequence[Row], decisions: Sequence[Decision], seats: Sequence[Seat]) -> dict[Impasse, list[Row]]:
    """Group the rows that only the user can get moving, by their reason and its remedy."""
    reasons = {each.row.id: Impasse(each.reason, each.remedy) for each in decisions if each.needs_human}
    awaited = {row.blocked.on_row for row in rows}
    for decision in decisions:
        awaited.update(decision.waits_for)
    stopped: dict[Impasse, list[Row]] = {}
    for row in rows:
        # The user knows of their own holds, but not that others are piling up behind one.
        if row.holds and (row.id in awaited or not holds.are_known_to_user(row)):
            reasons[row.id] = holds.for_the_user(row, {seat.name for seat in seats})
        reason = Impasse(row.problems.last_error) if row.problems.last_error else reasons.get(row.id)
        if reason:
            stopped.setdefault(reason, []).append(row)
    return stopped


def _circle(rows: Sequence[Row], decisions: Sequence[Decision]) -> list[int]:
    """Find rows that wait for each other, if there are any."""
    edges: dict[int, tuple[int, ...]] = {row.id: (row.blocked.on_row,) for row in rows if row.blocked.on_row}
    edges |= {decision.row.id: decision.waits_for for decision in decisions if decision.waits_for}
    _, circle = waits.in_order(edges)
    return circle


def about_pulls(rig: Rig, rows: Sequence[Row], now: float) -> Iterator[Ask]:
    """Yield an ask for each pull request that needs a person, or on which nothing has happened for long."""
    if not rig.rules.via.is_forge:
        return
    for row in rows:
        if not pull_requests.on_forge(row) or row.hold or row.problems.last_error:
            continue
        pull = row.pull
        if pull.call or now - pull.changed_at > pull_requests.PATIENCE:
            text = f"Row {row.id} ({row.summary}): {pull_requests.reason(row)}\n{pull.url}"
            yield Ask(rig.name, AskKind.PULL, text, cause=f"pull:{row.id}:{pull.call[:20]}", row_id=row.id)


def about_branches(rig: Rig, branches: Sequence[MissionBranch]) -> Iterator[Ask]:
    for branch in branches:
        if branch.last_error:
            text = f"Mission {branch.mission} cannot go on with its branch, {branch.name}: {branch.last_error}"
            yield Ask(rig.name, AskKind.ROW, text, cause=f"branch:{branch.id}")


def about_drafts(rig: Rig, drafts: Sequence[Row]) -> Iterator[Ask]:
    if drafts:
        lines = [f"Row {row.id} ({row.summary}): {row.reason}" for row in drafts[:10]]
        text = "\n".join(["These drafts will not start as they are. See: rig queue list --state draft", *lines])
        yield Ask(rig.name, AskKind.DRAFTS, text, cause=f"drafts:{rig.name}")


def about_disk(rig: Rig, full: object) -> Iterator[Ask]:
    if full:
        text = f"The disk of {full} is full, or nearly. Work goes on by itself once there is room. See: rig gc"
        yield Ask(rig.name, AskKind.DISK, text, cause=f"disk:{rig.name}")


def about_seats(
    rig: Rig,
    seats: Sequence[Seat],
    messages: Mapping[str, Sequence[Message]],
    decisions: Sequence[Decision],
    screen: Callable[[str], str],
    standing: Sequence[Ask],
    now: float,
) -> Iterator[Ask]:
    """Yield an ask for each seat that is in trouble."""
    for seat in seats:
        held_up_since = min(_held_up_by_unsent_text(seat, messages.get(seat.name, ()), decisions), default=now)
        problem = _problem_of(rig, seat, held_up_since, now)
        if problem:
            kind, text = problem
            if kind in SHOW_THE_SCREEN:
                text += f"\nIts screen:\n{screen(seat.name)}"
            yield Ask(rig.name, kind, text, cause=f"{kind}:{seat.name}", seat=seat.name)
        elif seat.state in (SeatState.STARTING, SeatState.NEEDS_INPUT, SeatState.UNKNOWN):
            # It is being resumed to clear its screen. Until that has worked, the ask is the same one.
            for ask in standing:
                if ask.seat == seat.name and ask.kind in (AskKind.DIALOG, AskKind.UNKNOWN):
                    yield ask


def _held_up_by_unsent_text(seat: Seat, messages: Sequence[Message], decisions: Sequence[Decision]) -> list[float]:
    """List since when each message, hand-over or row has waited for the text in a seat's input box to go."""
    if not seat.has_unsent_text:
        return []
    times = [message.created_at for message in messages]
    if seat.relay.stage:
        times.append(seat.relay.at)
    times += [decision.row.moved_at for decision in decisions if seat.name in decision.unsent_text_in]
    return times


def _problem_of(rig: Rig, seat: Seat, held_up_since: float, now: float) -> tuple[AskKind, str] | None:
    """Return the kind and the text of the ask that a seat needs, if it needs one."""
    name = seat.name
    lasted = now - seat.since
    look = f"rig attach {seat.name}"
    if seat.wanted != DesiredState.UP or seat.evicted:
        return None
    if seat.state == SeatState.FAILED:
        return AskKind.FAILED, f"{name} failed: {seat.reason}"
    if seat.state == SeatState.NEEDS_INPUT and lasted >= min(DIALOG_PATIENCE, rig.rules.stuck_after):
        return AskKind.DIALOG, f"{name} waits at a dialog that rig cannot answer. Answer it in its pane: {look}"
    # A relaunch comes first, and mostly clears the screen. None is tried on a seat that cannot be seen at all.
    if seat.state == SeatState.UNKNOWN and lasted >= rig.rules.stuck_after * (1 if seat.escalation.steps > 1 else 2):
        return AskKind.UNKNOWN, f"Nothing is typed into {name}, because {seat.reason}. Look: {look}"
    if escalation.at_top(seat.escalation):
        tried = "what could safely be tried has not helped"
        return AskKind.STUCK, f"{name} has stopped, and {tried}. Answer with guidance for it, or look: {look}"
    if min(lasted, now - held_up_since) > UNSENT_TEXT_PATIENCE:
        return AskKind.UNSENT_TEXT, f"Unsent text in {name} holds up its work. Send or clear it: {look}"
    return None


def about_limits(rig: Rig, seats: Sequence[Seat], standing: Sequence[Ask]) -> Iterator[Ask]:
    """Yield one ask for each CLI whose requests are refused, however many seats it has."""
    refused: dict[tuple[AskKind, str], list[Seat]] = {}
    for seat in seats:
        is_refused = seat.wanted == DesiredState.UP and seat.limit.kind
        if is_refused and limit_retries.needs_human(seat.limit, seat.usage.quota):
            kind = AskKind.LOGIN if seat.limit.kind == LimitKind.LOGIN else AskKind.LIMIT
            refused.setdefault((kind, seat.runtime), []).append(seat)
    for (kind, runtime), alike in refused.items():
        cause = cause_of_refusal(kind, rig, runtime)
        answered_at = next((ask.closed_at for ask in standing if ask.cause == cause), None)
        if answered_at and any(seat.limit.at > answered_at for seat in alike):
            continue  # It was refused again after the answer. That ask ends now, and the next sweep raises a new one.
        detail = alike[0].limit.detail.rstrip(". ") or "a limit"
        about = f"{runtime} for {listed(seat.local_name for seat in alike)}: {detail}."
        if kind == AskKind.LOGIN:
            text = f"The login was refused to {about} Log in again, then answer to have them relaunched."
        else:
            text = f"Requests are refused to {about} It is tried again by itself; answer to try at once."
        yield Ask(rig.name, kind, text, cause=cause)


def cause_of_refusal(kind: AskKind, rig: Rig, runtime: str) -> str:
    """Return the cause of the ask that stands while a CLI's requests are refused."""
    return f"{kind}:{rig.name}:{runtime}"


def about_reviewers(
    rig: Rig, decisions: Sequence[Decision], standing: Sequence[Ask], any_away: bool, now: float
) -> Iterator[Ask]:
    """Ask whether the author's own family may review. The ask and its answer stand while any seat is away."""
    asked = [ask for ask in standing if ask.kind == AskKind.FALLBACK]
    if asked:
        if any_away:
            yield from asked
        return
    limit = now - rig.rules.fallback_after
    overdue = [each.row for each in decisions if each.family_away is not None and each.family_away <= limit]
    if overdue:
        text = (
            f"The reviewers of another family have been away for {age(rig.rules.fallback_after)}, and rows wait. "
            "Until they are back, may a reviewer of the author's own family review?"
        )
        if all(row.current_stage.kind != StageKind.REVIEW for row in overdue):
            text = (
                f"Row {listed(row.id for row in overdue)} waits for its author's limit to end. Another family could "
                "finish it, but then every reviewer is of a family that wrote a part of it. Until the limit ends, "
                "may rows move, and a reviewer of an author's own family review?"
            )
        yield Ask(rig.name, AskKind.FALLBACK, text, cause=f"{AskKind.FALLBACK}:{rig.name}")


def same_family_allowed(standing: Sequence[Ask]) -> bool:
    return any(ask.kind == AskKind.FALLBACK and ask.chosen == Option.YES for ask in standing)
