"""The gates that look at what a row's commits change."""

from supervisor.model.text import counted, listed
from supervisor.rules import repair, scope
from supervisor.rules.gates.evidence import Evidence, GateVerdict


def judge_history(evidence: Evidence) -> tuple[GateVerdict, str]:
    """Pass if the row's commits hold no secrets, conflict markers or the like."""
    screening = evidence.history
    if screening is None:
        return GateVerdict.NOT_APPLICABLE, "it has no commits that are still to land"
    if screening.findings:
        return GateVerdict.FAIL, screening.repair
    if screening.unanswered:
        return GateVerdict.MISSING, screening.unanswered
    return GateVerdict.PASS, f"nothing was found in its {counted(screening.commits, 'commit')}"


def judge_scope(evidence: Evidence) -> tuple[GateVerdict, str]:
    if not evidence.row.scope:
        return GateVerdict.NOT_APPLICABLE, "the row has no scope"
    strays = scope.outside(evidence.row.scope, evidence.changed)
    if strays:
        return GateVerdict.FAIL, f"outside the scope: {listed(strays)}"
    strays = scope.outside(evidence.row.scope, evidence.passing)
    if strays:
        return GateVerdict.FAIL, repair.passing_strays(strays, evidence.rules.onto(evidence.row.base))
    return GateVerdict.PASS, "every changed file is inside the scope"
