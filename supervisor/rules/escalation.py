"""What is done about a seat that has stopped: each step once, mildest first, with time to work in between."""

from enum import StrEnum

from supervisor.model.seats import Escalation
from supervisor.model.settings import RigSettings

REMIND_AFTER = 120
MAX_STEPS = 20  # On one piece of work. Editing a file takes a seat back to the first step, but not for ever.


class EscalationStep(StrEnum):
    REMIND = "remind"
    INTERRUPT = "interrupt"
    RELAUNCH = "relaunch"
    HAND_OVER = "hand_over"
    ASK = "ask"


STEPS = list(EscalationStep)


def current(ladder: Escalation, work: float, tree_changed_at: float) -> Escalation:
    """`work` is when the seat's row last moved or the human last spoke to it; either one starts things afresh."""
    if ladder.steps and ladder.work != work:
        return Escalation()
    if ladder.rung and tree_changed_at > ladder.at and ladder.steps <= MAX_STEPS:
        return ladder._replace(rung=0)
    return ladder


def due(
    ladder: Escalation,
    *,
    stuck: bool,
    idle_for: float,
    stand_in: bool,
    rules: RigSettings,
    waited: float,
    deaf: bool = False,
) -> EscalationStep | None:
    """`idle_for` is how long it has sat between turns with nothing moving; `waited`, how long since the last step.

    The first two steps are typed, and so are of no use to a seat that is `deaf` to its keyboard.
    """
    if ladder.rung == len(STEPS) or (ladder.rung and waited < rules.stuck_after):
        return None
    if not stuck and (ladder.rung or deaf or idle_for < min(REMIND_AFTER, rules.stuck_after / 2)):
        return None
    step = (
        EscalationStep.ASK
        if ladder.steps >= MAX_STEPS
        else STEPS[max(ladder.rung, STEPS.index(EscalationStep.RELAUNCH) * deaf)]
    )
    return EscalationStep.ASK if step == EscalationStep.HAND_OVER and not stand_in else step


def climbed(ladder: Escalation, step: EscalationStep, work: float, now: float) -> Escalation:
    return Escalation(STEPS.index(step) + 1, ladder.steps + 1, now, work)


def at_top(ladder: Escalation) -> bool:
    return ladder.rung == len(STEPS)
