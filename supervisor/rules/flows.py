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
    """Return the position of the first stage that is wrong, and why it is."""
    for position in range(len(stages)):
        problem = _problem_with_stage(stages, position, flows)
        if problem:
            return position, problem
    return None


def _problem_with_stage(stages: Sequence[Stage], position: int, flows: Collection[str]) -> str | None:
    stage = stages[position]
    earlier = stages[:position]
    if stage.name in (NEXT, DONE, CANCELLED, *(other.name for other in earlier)):
        return f"the name {stage.name} is already in use. Rename the stage"
    if stage.name in tuple(ProofKind) and stage.kind == StageKind.REVIEW:
        return f"{stage.name} is the name of one of rig's own proofs. Rename the stage"
    problem = _problem_with_landing(stages, position) if stage.kind == StageKind.LAND else _problem_with_role(stage)
    if problem:
        return problem
    problem = _problem_with_order(stages, position)
    if problem:
        return problem
    problems = (_problem_with_outcome(stages, position, name, target, flows) for name, target in stage.outcomes.items())
    return next(filter(None, problems), None)


def _problem_with_order(stages: Sequence[Stage], position: int) -> str | None:
    """Say what a stage needs before or after it, and lacks."""
    stage = stages[position]
    working_stages = [other.name for other in stages[:position] if other.kind != StageKind.REVIEW]
    if stage.kind == StageKind.TESTS and not any(other.kind == StageKind.BUILD for other in stages[position:]):
        return "tests that fail need a build stage after them"
    if stage.kind == StageKind.REVIEW and not working_stages:
        return "there is nothing to review yet. Put a stage that does the work before it"
    if stage.on_reject and stage.on_reject not in working_stages:
        return f"on_reject must name an earlier stage that does work. {suggest(stage.on_reject, working_stages)}"
    return None


def _problem_with_landing(stages: Sequence[Stage], position: int) -> str | None:
    stage = stages[position]
    earlier = stages[:position]
    if position != len(stages) - 1 or stage.role or stage.outcomes:
        return "landing is the last stage, and has no role or outcomes"
    if not any(other.kind == StageKind.BUILD for other in earlier) or earlier[-1].kind != StageKind.REVIEW:
        return "what lands must be built and then reviewed. Put a build stage and then a review before it"
    return None


def _problem_with_role(stage: Stage) -> str | None:
    """Check a stage that a seat does, which is any but the one that lands."""
    if not stage.role:
        return f"the stage {stage.name} has no role. Give it one"
    if stage.gates:
        return "gates belong to the stage that lands"
    return None


def _problem_with_outcome(
    stages: Sequence[Stage], position: int, name: str, target: str, flows: Collection[str]
) -> str | None:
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
    end = _position_of(target, position, names)
    if review and (end >= position or stages[end].kind == StageKind.REVIEW):
        return f"a rejection must lead back to a stage that does work, and {target} is not one"
    skipped = [stage.name for stage in stages[position + 1 : end] if stage.kind != StageKind.WORK]
    if skipped:
        return f"the outcome {name} would skip {listed(skipped)}. To end a row without landing, lead it to {CANCELLED}"
    return None


def _position_of(target: str, position: int, names: Sequence[str]) -> int:
    """Return where an outcome of the stage at `position` leads."""
    if target == DONE:
        return len(names)
    return position + 1 if target == NEXT else names.index(target)


def goes_on(stages: Sequence[Stage], stage: Stage, target: str | None) -> bool:
    """Say whether an outcome takes the work forward, rather than back or elsewhere."""
    later = [other.name for other in stages[stages.index(stage) + 1 :]]
    return target is None or target in (NEXT, DONE, *later)


def from_build(stages: Sequence[Stage]) -> tuple[Stage, ...]:
    """Return a flow from its last build stage on, without whatever led to an earlier stage.

    This is for work that begins as a commit, or needs no tests first.
    """
    start = max(index for index, stage in enumerate(stages) if stage.kind == StageKind.BUILD)
    dropped = {stage.name for stage in stages[:start]}
    return tuple(
        stage._replace(
            on_reject=None if stage.on_reject in dropped else stage.on_reject,
            outcomes={name: to for name, to in stage.outcomes.items() if to not in dropped},
            prompt="" if dropped and stage.kind == StageKind.BUILD else stage.prompt,
        )
        for stage in stages[start:]
    )
