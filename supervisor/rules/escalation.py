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


def current(escalation: Escalation, work: float, tree_changed_at: float) -> Escalation:
    """Return a seat's recovery state, started afresh if there has been progress.

    `work` is when the seat's row last moved, or the user last spoke to it.
    """
    if escalation.steps and escalation.work != work:
        return Escalation()
    if escalation.rung and tree_changed_at > escalation.at and escalation.steps <= MAX_STEPS:
        return escalation._replace(rung=0)
    return escalation


def due(
    escalation: Escalation,
    *,
    stuck: bool,
    idle_for: float,
    stand_in: bool,
    rules: RigSettings,
    waited: float,
    deaf: bool = False,
) -> EscalationStep | None:
    """Return the recovery step that is due, if one is.

    `idle_for` is how long the seat has sat between turns with nothing moving. `waited` is the time since the last step.
    A `deaf` seat does not read its keyboard, so the first two steps, which are typed, are skipped.
    """
    if escalation.rung == len(STEPS) or (escalation.rung and waited < rules.stuck_after):
        return None
    if not stuck and (escalation.rung or deaf or idle_for < min(REMIND_AFTER, rules.stuck_after / 2)):
        return None
    if escalation.steps >= MAX_STEPS:
        return EscalationStep.ASK
    first = STEPS.index(EscalationStep.RELAUNCH) if deaf else 0
    step = STEPS[max(escalation.rung, first)]
    return EscalationStep.ASK if step == EscalationStep.HAND_OVER and not stand_in else step


def after_step(escalation: Escalation, step: EscalationStep, work: float, now: float) -> Escalation:
    """Return the recovery state once a step has been taken."""
    return Escalation(STEPS.index(step) + 1, escalation.steps + 1, now, work)


def at_top(escalation: Escalation) -> bool:
    """Say whether every recovery step has been tried."""
    return escalation.rung == len(STEPS)
