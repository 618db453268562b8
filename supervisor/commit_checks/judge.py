"""The one judgement of all that a head would bring to the trunk."""

from collections.abc import Iterable

from supervisor.commit_checks import lineage as tracing
from supervisor.commit_checks import links
from supervisor.commit_checks.case import Case
from supervisor.commit_checks.files import Files
from supervisor.commit_checks.pointers import Pointers
from supervisor.commit_checks.trunk_contents import TrunkContents
from supervisor.commit_checks.undoing import Undoing
from supervisor.host.git import replaying
from supervisor.host.git.history import Change, Entry, History
from supervisor.model.findings import Finding, Kind, Screening
from supervisor.rules import repair


def judge(case: Case) -> Screening:
    """Find all that is wrong with the commits that a head would add, and say how to repair it."""
    with History(case.repo) as history:
        lineage = tracing.trace(history, case)
        changes = _distinct(history.changes(lineage.own))
        trunk = TrunkContents(history, case.tip, lineage.bases)
        files = Files(history, case, lineage, trunk)
        pointers = Pointers(history, case, trunk)
        findings = [
            *tracing.findings(history, case, lineage),
            *Undoing(history, case, lineage).findings(),
            *files.judge(changes),
            *links.findings(history, case.head, changes, trunk),
        ]
        pointers.judge_submodules(changes)
        pointers.judge_lfs(files.pointers)
        findings = _once_each(case, [*findings, *pointers.findings])
        # Once it is moved, nothing would show any more that it undoes something.
        movable = all(finding.kind != Kind.UNDONE for finding in findings) and tracing.is_movable(
            history, case, lineage
        )
    changed = tuple(sorted(lineage.net))
    moving = tracing.moving_command(case, lineage)
    return Screening(
        findings=tuple(findings),
        changed=changed,
        passing=tuple(sorted({change.path for change in changes} - lineage.net.keys())),
        unanswered=pointers.unanswered,
        commits=len(lineage.own),
        movable=movable,
        repair=repair.advice(findings, case.rules.onto(case.base), frozenset(changed), moving),
    )


def touched(case: Case) -> Screening:
    """List the files that a head changes, and those that only its earlier commits touch. Nothing is judged."""
    with History(case.repo) as history:
        lineage = tracing.trace(history, case)
        passing = {change.path for change in history.changes(lineage.own)} - lineage.net.keys()
    built_on = lineage.bases[0] if lineage.bases else ""
    return Screening(changed=tuple(sorted(lineage.net)), passing=tuple(sorted(passing)), built_on=built_on)


def moved(case: Case) -> str | None:
    """Return a head that makes the same change on the trunk as it now is, or None if that conflicts."""
    with History(case.repo) as history:
        lineage = tracing.trace(history, case)
        return replaying.replant(history, list(lineage.own), lineage.bases[0], case.tip)


def _distinct(changes: Iterable[Change]) -> list[Change]:
    """Keep the first change that puts each content at each path."""
    first: dict[tuple[str, Entry | None], Change] = {}
    for change in changes:
        first.setdefault((change.path, change.new), change)
    return list(first.values())


def _once_each(case: Case, findings: Iterable[Finding]) -> list[Finding]:
    """Keep one finding of each kind for each file, and mask any secret in its text."""
    first: dict[tuple[Kind, str, str], Finding] = {}
    for finding in findings:
        for value in case.secrets:
            finding = finding._replace(path=finding.path.replace(value, "*"), detail=finding.detail.replace(value, "*"))
        commit = finding.commit if finding.kind in (Kind.DROPPED, Kind.UNDONE) else ""
        first.setdefault((finding.kind, finding.path, commit), finding)
    return list(first.values())
