"""What has landed: for each row, what was asked, what changed, the evidence and the cost."""

import re
from collections.abc import Sequence
from typing import NotRequired

from typing_extensions import TypedDict

from supervisor.model.examinations import NewTests
from supervisor.model.names import HUMAN, SUPERVISOR, local_name
from supervisor.model.proofs import Proof, ProofKind
from supervisor.model.rigs import Rig
from supervisor.model.rows import Fault, MissionPart, Row
from supervisor.model.settings import StageKind
from supervisor.model.text import counted, excerpt, iso, listed
from supervisor.rules import contract, stage_progress
from supervisor.views.summary import cost
from supervisor.views.summary.cost import CostView
from supervisor.views.summary.history import History

MOST_WORDS = 240  # Characters of each text that is quoted. The row has all of it.
RIGS_OWN_KINDS = tuple(ProofKind)
# What a pass of each of these kinds says.
PASSES: dict[str, str] = {
    ProofKind.APPROVAL: "{who} approved it",
    ProofKind.VISUAL: "its pages were looked at",
    ProofKind.GITHUB_CHECK: "checks passed on its pull request",
    ProofKind.GITHUB_REVIEW: "{who} approved its pull request",
    ProofKind.GITHUB_BOT: "{who} passed its pull request",
}


class StoryView(TypedDict):
    asked: str | None  # More than its summary says, if there is more.
    changed: str | None  # In its author's words.
    files: list[str]
    files_changed: int | None  # How many there are, of which `files` names the first.
    evidence: list[str]
    cost: CostView


class LandedView(TypedDict):
    id: int
    summary: str
    mission: str | None
    at: str
    commit: str
    branch: str  # Where it is now.
    caveat: str | None  # Why that is not the trunk, or why it is no longer there.
    reverted_by: int | None
    story: NotRequired[StoryView]  # A brief summary leaves it out.


class LandedMissionView(TypedDict):
    mission: str | None
    rows: list[int]  # In the order in which they landed.
    cost: CostView


def landed_view(rig: Rig, history: History, *, brief: bool) -> LandedView:
    row = history.row
    view: LandedView = {
        "id": row.id,
        "summary": row.summary,
        "mission": row.mission,
        "at": iso(row.moved_at),
        "commit": row.landing.merged or "",
        "branch": rig.rules.trunk if row.part == MissionPart.DELIVERED else row.base,
        "caveat": _caveat(rig, row),
        "reverted_by": row.reverted_by,
    }
    if not brief:
        view["story"] = _story(history)
    return view


def by_mission(histories: Sequence[History]) -> list[LandedMissionView]:
    """Group rows by mission. Those that have none come last."""
    groups: dict[str | None, list[History]] = {}
    for history in sorted(histories, key=lambda history: (history.row.moved_at, history.row.id)):
        groups.setdefault(history.row.mission, []).append(history)
    return [
        {"mission": name, "rows": [history.row.id for history in groups[name]], "cost": cost.of_rows(groups[name])}
        for name in sorted(groups, key=lambda name: name is None)
    ]


def _caveat(rig: Rig, row: Row) -> str | None:
    if row.reverted_by:
        return f"since reverted by row {row.reverted_by}"
    if row.problems.fault == Fault.OFF_TRUNK:
        return f"no longer on {row.base}"
    if row.on_mission_branch:
        return f"only on {row.base}, not on {rig.rules.trunk}"
    if row.part == MissionPart.DELIVERED:
        return "landed with its mission"
    return f"on {row.base}" if row.base != rig.rules.trunk else None


def _story(history: History) -> StoryView:
    row = history.row
    files = row.landing.changed
    is_known = files.head == row.head  # Somebody may have pushed to its pull request since.
    return {
        "asked": excerpt(_request(history), MOST_WORDS) or None,
        "changed": excerpt(_authors_words(history), MOST_WORDS) or None,
        "files": list(files.names) if is_known else [],
        "files_changed": files.total if is_known else None,
        "evidence": _evidence(history),
        "cost": cost.of_rows([history]),
    }


def _request(history: History) -> str:
    """Find what was asked. The user's own words come before those of a seat that wrote them down."""
    row = history.row
    said = [remark.text for remark in history.requests if remark.text]
    if said and row.created_by != HUMAN:
        return said[-1]
    body = re.sub(r"(?m)^#{1,6} +(.*?):? *$", r"\1:", contract.own_text(row.body)[: 4 * MOST_WORDS])
    options = [row.contract[name] for name in ("problem", "success") if row.contract.get(name)]
    return " ".join([*options, body])


def _authors_words(history: History) -> str:
    """Return what was said of the work when it was first submitted, and after its last rework."""
    said = [past.summary for past in stage_progress.submissions(history.row, history.assignments)]
    if len(said) > 1 and said[0] != said[-1]:
        return f"{excerpt(said[0], MOST_WORDS // 2)} Later: {said[-1]}"
    return said[0] if said else ""


def _evidence(history: History) -> list[str]:
    """Say what the landed commit has passed, and also if it had no review or no check."""
    reviews = history.row.stage_names(StageKind.REVIEW)
    passes = history.passes
    verdicts = [proof for proof in passes if proof.kind in reviews]
    evidence = [_check(history)]
    examination = history.examination
    if examination and examination.new.names:
        evidence.append(_new_tests(examination.new))
    evidence += [_verdict(proof) for proof in verdicts] or ["no seat reviewed it"]
    for proof in passes:
        if proof.kind in PASSES and (proof.kind == ProofKind.VISUAL or proof.by != SUPERVISOR):
            evidence.append(PASSES[proof.kind].format(who=who(proof.by)))
        elif proof.kind not in RIGS_OWN_KINDS and proof.kind not in reviews:
            evidence.append(_verdict(proof))
    return evidence


def _check(history: History) -> str:
    checked = history.row.landing.checked
    passed = {proof.kind: proof for proof in history.proofs if proof.commit == checked and proof.passed}
    if not checked or ProofKind.CHECK not in passed:
        return "no check by rig is on record"
    command = excerpt(passed[ProofKind.CHECK].code or "the check", 60)
    also = " and its verify commands" if ProofKind.VERIFY_COMMANDS in passed else ""
    return f"{command}{also} passed on {checked[:7]}"


def _new_tests(new: NewTests) -> str:
    text = counted(len(new.names), "new test")
    return f"{text}, {len(new.failing)} seen to fail without the change" if new.failing else text


def _verdict(proof: Proof) -> str:
    return f"{who(proof.by)} passed its {proof.kind}: {excerpt(proof.summary, MOST_WORDS // 2)}"


def who(name: str) -> str:
    return "you" if name == HUMAN else local_name(name)


def files_in_words(story: StoryView) -> str:
    """Name the files that a row has changed, if they are known."""
    total = story["files_changed"]
    if not total:
        return ""
    named = story["files"][:4]
    more = f" and {total - len(named)} more" if total > len(named) else ""
    return f"{listed(named)}{more}"
