"""What makes a flow one that a row can finish, and finish only by way of its reviews."""

from collections.abc import Collection, Sequence

from supervisor.model.proofs import REJECT_CODES, ProofKind
from supervisor.model.settings import Stage, StageKind
from supervisor.model.text import listed, suggest
from supervisor.rules import exits

NEXT = "next"
DONE = "done"
CANCELLED = "cancelled"
FLOW = "flow "


def fault(stages: Sequence[Stage], flows: Collection[str]) -> tuple[int, str] | None:
    """The first stage that is wrong, and why."""
    return next(((n, why) for n in range(len(stages)) if (why := _of_stage(stages, n, flows))), None)


def _of_stage(stages: Sequence[Stage], position: int, flows: Collection[str]) -> str | None:
    stage = stages[position]
    earlier = stages[:position]
    makers = [one.name for one in earlier if one.kind != StageKind.REVIEW]
    if stage.name in (NEXT, DONE, CANCELLED, *(one.name for one in earlier)):
        return f"the name {stage.name} is already in use. Rename the stage"
    if stage.name in tuple(ProofKind) and stage.kind == StageKind.REVIEW:
        return f"{stage.name} is the name of one of rig's own proofs. Rename the stage"
    if stage.kind == StageKind.LAND:
        builds = [n for n, one in enumerate(earlier) if one.kind == StageKind.BUILD]
        if position != len(stages) - 1 or stage.role or stage.outcomes:
            return "landing is the last stage, and has no role or outcomes"
        if not builds or earlier[-1].kind != StageKind.REVIEW:
            return "what lands must be built and then reviewed. Put a build stage and then a review before it"
    elif not stage.role:
        return f"the stage {stage.name} has no role. Give it one"
    elif stage.gates:
        return "gates belong to the stage that lands"
    if stage.kind == StageKind.TESTS and not any(one.kind == StageKind.BUILD for one in stages[position:]):
        return "tests that fail need a build stage after them"
    if stage.kind == StageKind.REVIEW and not makers:
        return "there is nothing to review yet. Put a stage that does the work before it"
    if stage.on_reject and stage.on_reject not in makers:
        return f"on_reject must name an earlier stage that does work. {suggest(stage.on_reject, makers)}"
    return next(
        filter(None, (_of_outcome(stages, position, name, to, flows) for name, to in stage.outcomes.items())), None
    )


def _of_outcome(stages: Sequence[Stage], position: int, name: str, target: str, flows: Collection[str]) -> str | None:
    names = [stage.name for stage in stages]
    review = stages[position].kind == StageKind.REVIEW
    if review and name not in REJECT_CODES:
        return f"a review's outcomes are its reasons for rejecting: {listed(REJECT_CODES)}"
    if target.startswith(FLOW):
        known = target.removeprefix(FLOW) in flows
        return None if known else f"there is no {target}. {suggest(target.removeprefix(FLOW), flows)}"
    if target in exits.MEANINGS and not review:
        return None
    targets = (NEXT, DONE, CANCELLED, *names)
    if target not in targets:
        return f"the outcome {name} leads to {target}, which is no stage. {suggest(target, targets)}"
    if target == CANCELLED:
        return None
    end = len(stages) if target == DONE else position + 1 if target == NEXT else names.index(target)
    if review and (end >= position or stages[end].kind == StageKind.REVIEW):
        return f"a rejection must lead back to a stage that does work, and {target} is not one"
    skipped = [stage.name for stage in stages[position + 1 : end] if stage.kind != StageKind.WORK]
    if skipped:
        return f"the outcome {name} would skip {listed(skipped)}. To end a row without landing, lead it to {CANCELLED}"
    return None


def goes_on(stages: Sequence[Stage], stage: Stage, target: str | None) -> bool:
    """Whether an outcome takes the work forward, rather than back or elsewhere."""
    later = [one.name for one in stages[stages.index(stage) + 1 :]]
    return target is None or target in (NEXT, DONE, *later)


def from_build(stages: Sequence[Stage]) -> tuple[Stage, ...]:
    """For work that begins as a commit, or needs no tests first. Whatever led to a stage that is dropped goes too."""
    start = max(n for n, stage in enumerate(stages) if stage.kind == StageKind.BUILD)
    gone = {stage.name for stage in stages[:start]}
    return tuple(
        stage._replace(
            on_reject=None if stage.on_reject in gone else stage.on_reject,
            outcomes={name: to for name, to in stage.outcomes.items() if to not in gone},
            prompt=stage.prompt * (stage.kind != StageKind.BUILD or not gone),
        )
        for stage in stages[start:]
    )
