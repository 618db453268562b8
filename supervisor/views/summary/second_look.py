"""What deserves a second look: all that passed the gates, or went on without the user, and that they might question."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import Annotated, NamedTuple

from typing_extensions import TypedDict

from supervisor.model.asks import Ask
from supervisor.model.events import Event
from supervisor.model.examinations import Kept
from supervisor.model.names import HUMAN, SUPERVISOR
from supervisor.model.proofs import ProofKind
from supervisor.model.rigs import StandingRule
from supervisor.model.rows import Row, RowState
from supervisor.model.text import excerpt, listed
from supervisor.rules import contract
from supervisor.views.choices import Choices
from supervisor.views.missions import MissionView
from supervisor.views.summary.history import History
from supervisor.views.summary.landed import who

MANY_ROUNDS = 2
MOST_WORDS = 200
# How an agent says that a note which it must give has nothing in it.
NO_GAPS = r"(?i)\W*(none|nothing|no|n/?a|no (known )?gaps?|none (that I )?(known?|found|noted)( of)?)\W*"


class Concern(StrEnum):
    """Why something deserves a second look. The most serious is first."""

    WITNESS = "witness"
    WAIVED_GATE = "waived_gate"
    CHANGED_TESTS = "changed_tests"
    ASSUMPTION = "assumption"
    GAP = "gap"
    ROUNDS = "rounds"
    FLAKE = "flake"
    NOT_NEEDED = "not_needed"
    FOLLOW_UP = "follow_up"
    RULE = "rule"


class ConcernView(TypedDict):
    kind: Annotated[str, Choices(Concern)]
    row: int | None
    text: str


class Happenings(NamedTuple):
    """What has happened in the time that a summary covers."""

    done: Sequence[History]
    open: Sequence[History]  # Only those that have moved in that time.
    missions: Sequence[MissionView]
    planned: frozenset[str]  # The missions whose rows come from a plan that the user approved.
    kept_tests: Sequence[Kept]
    flakes: Sequence[Event]
    assumptions: Sequence[Ask]
    answered_by_lead: Sequence[Ask]
    new_rules: Sequence[StandingRule]


def concerns(happened: Happenings) -> list[ConcernView]:
    found = [*_about_witnesses(happened.missions), *_about_kept_tests(happened.kept_tests)]
    for history in happened.done:
        found += _about_waivers(history)
        found += _about_tests(history)
        found += _about_ending(history.row)
    for history in (*happened.done, *happened.open):
        found += _about_course(history, happened.planned)
    found += _about_answers(happened)
    found += map(_about_flake, happened.flakes)
    for rule in happened.new_rules:
        text = f"{who(rule.by)} made your words rule {rule.id}: {excerpt(rule.text, MOST_WORDS)}"
        found.append(_concern(Concern.RULE, None, text))
    order = [kind.value for kind in Concern]
    return sorted(found, key=lambda concern: (order.index(concern["kind"]), concern["row"] or 0))


def _concern(kind: Concern, row: int | None, text: str) -> ConcernView:
    return {"kind": kind, "row": row, "text": text}


def _about_witnesses(missions: Sequence[MissionView]) -> Iterator[ConcernView]:
    for mission in missions:
        verdict = mission["witness"]
        if verdict and not verdict["passed"]:
            yield _concern(Concern.WITNESS, verdict["row"], f"Mission {mission['name']}: {verdict['text']}")


def _about_kept_tests(kept_tests: Sequence[Kept]) -> Iterator[ConcernView]:
    for kept in kept_tests:
        text = (
            f"Row {kept.row} replaced assertions that still passed, in {listed(kept.files, 5)}. "
            f"The old ones judge every row until you have looked: rig approve {kept.row} --summary TEXT"
        )
        yield _concern(Concern.CHANGED_TESTS, kept.row, text)


def _about_waivers(history: History) -> Iterator[ConcernView]:
    row = history.row
    if not row.landing.merged:
        return
    for proof in history.passes:
        if proof.kind == ProofKind.OVERRIDE:
            why = excerpt(proof.summary, MOST_WORDS)
            text = f"Row {row.id} was let past the {proof.code} gate by {who(proof.by)}: {why}"
            yield _concern(Concern.WAIVED_GATE, row.id, text)
    if row.landing.waived:
        text = f"Row {row.id} landed with this requirement waived: {listed(row.landing.waived)}"
        yield _concern(Concern.WAIVED_GATE, row.id, text)


def _about_tests(history: History) -> Iterator[ConcernView]:
    row = history.row
    examination = history.examination
    if not examination or not row.landing.merged:
        return
    if examination.failing:
        text = f"Row {row.id} changed what these tests demand: {listed(examination.failing, 10)}"
        yield _concern(Concern.CHANGED_TESTS, row.id, text)
    for sentence in examination.less:
        text = f"Row {row.id} tests less, with your approval. {excerpt(sentence, 300)}"
        yield _concern(Concern.CHANGED_TESTS, row.id, text)


def _about_ending(row: Row) -> Iterator[ConcernView]:
    if row.exit:
        text = f"Row {row.id} ({excerpt(row.summary, 60)}) was {excerpt(row.reason, MOST_WORDS)}"
        yield _concern(Concern.NOT_NEEDED, row.id, text)
    gaps = row.notes.get("gaps", "")
    if contract.says_something(gaps) and not re.fullmatch(NO_GAPS, gaps[:100]):
        yield _concern(Concern.GAP, row.id, f"The author of row {row.id} notes a gap: {excerpt(gaps, MOST_WORDS)}")


def _about_course(history: History, planned: frozenset[str]) -> Iterator[ConcernView]:
    row = history.row
    if history.returns >= MANY_ROUNDS:
        text = f"Row {row.id} ({excerpt(row.summary, 60)}) went back to its author {history.returns} times"
        yield _concern(Concern.ROUNDS, row.id, text)
    if _is_agents_idea(history, planned):
        state = "done" if row.state == RowState.DONE else "open"
        text = f"{who(row.created_by)} filed row {row.id} by itself, and it is {state}: {excerpt(row.summary, 120)}"
        yield _concern(Concern.FOLLOW_UP, row.id, text)


def _is_agents_idea(history: History, planned: frozenset[str]) -> bool:
    """Say whether a seat filed the row with no word of the user's behind it."""
    row = history.row
    is_by_seat = row.created_by not in (HUMAN, SUPERVISOR) and "@" in row.created_by
    was_built_first = bool(history.assignments) and not history.assignments[0].brief
    return is_by_seat and not (history.requests or was_built_first or row.follows_up or row.mission in planned)


def _about_answers(happened: Happenings) -> Iterator[ConcernView]:
    for ask in happened.assumptions:
        about = f" for row {ask.row_id}" if ask.row_id else ""
        text = f"Assumed{about}: {excerpt(ask.answer or '', MOST_WORDS)} (asked: {excerpt(ask.text, 120)})"
        yield _concern(Concern.ASSUMPTION, ask.row_id, text)
    for ask in happened.answered_by_lead:
        about = f", of row {ask.row_id}" if ask.row_id else ""
        answer = excerpt(ask.answer or "", MOST_WORDS)
        text = f"The lead answered ask {ask.id}{about}: {answer} (asked: {excerpt(ask.text, 120)})"
        yield _concern(Concern.ASSUMPTION, ask.row_id, text)


def _about_flake(event: Event) -> ConcernView:
    rows = event.data.get("rows", [])
    where = f"for row {listed(rows)}" if rows else "on the trunk"
    tests = listed(event.data.get("tests", []), 10) or "no test was named"
    return _concern(Concern.FLAKE, rows[0] if rows else None, f"The check failed and then passed {where}: {tests}")
