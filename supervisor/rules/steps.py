"""Which runtime and model a seat runs for a row: the first of its list, and the next after each setback.

A seat's `runtime`, `family` and `spec` are those of its present conversation. They change only as it is launched.
"""

from collections.abc import Sequence

from supervisor.model.rows import Assignment, Row
from supervisor.model.seats import Seat, SeatChanges
from supervisor.model.settings import SeatSpec, StageKind
from supervisor.model.steps import Choice, Step

# A row's own model is for doing the work. Those who judge it keep theirs, and so stay independent.
NAMED_FOR = (StageKind.BUILD, StageKind.WORK)


def with_cli(spec: SeatSpec, other: SeatSpec) -> SeatSpec:
    """Return a spec with those settings of another that can differ between steps."""
    return spec._replace(
        model=other.model,
        effort=other.effort,
        args=other.args,
        headless=other.headless,
        guard=other.guard,
        command=other.command,
        resume=other.resume,
        quit=other.quit,
        interrupt=other.interrupt,
        hooks=other.hooks,
        screen=other.screen,
    )


def as_step(seat: Seat, *, attempts: int = 0) -> Step:
    """Make a step of what a seat runs now."""
    return Step(seat.runtime, seat.family, with_cli(SeatSpec(), seat.spec), attempts=attempts)


def of(seat: Seat) -> tuple[Step, ...]:
    """Return a seat's steps. There is always one."""
    return seat.steps or (as_step(seat),)


def running(seat: Seat, choice: Choice) -> Seat:
    """Return the seat as it is when it runs this choice."""
    is_there = choice == seat.choice and not is_due_another_cli(seat)
    return seat if is_there else with_steps(seat, of(seat), choice)


def is_due_another_cli(seat: Seat) -> bool:
    """Say whether the team file has given the seat's step to another CLI than the one that it was launched with."""
    if not seat.steps:
        return False
    step = seat.steps[min(seat.choice.step, len(seat.steps) - 1)]
    return step.runtime != seat.runtime or (seat.runtime == "acp" and step.spec.command != seat.spec.command)


def with_steps(seat: Seat, steps: tuple[Step, ...], choice: Choice) -> Seat:
    """Give a seat its steps, and the runtime, family and spec that follow from a choice among them."""
    choice = choice._replace(step=min(choice.step, len(steps) - 1))  # The list may have been shortened since.
    step = steps[choice.step]
    spec = with_cli(seat.spec, step.spec)
    spec = spec._replace(model=choice.model or spec.model, effort=choice.effort or spec.effort)
    return seat._replace(
        runtime=step.runtime, family=choice.family or step.family, spec=spec, steps=steps, choice=choice
    )


def as_changes(seat: Seat) -> SeatChanges:
    """Return the fields of a seat that `running` sets."""
    return {
        "runtime": seat.runtime,
        "family": seat.family,
        "spec": seat.spec,
        "steps": seat.steps,
        "choice": seat.choice,
    }


def at_each_step(seats: Sequence[Seat]) -> list[Seat]:
    """List each seat once for each of its steps, as it would be there."""
    return [running(seat, Choice(number)) for seat in seats for number in range(len(of(seat)))]


def choice_for(row: Row, seat: Seat) -> Choice | None:
    """Choose what a seat runs for a row's present stage. None if it cannot run the model that the row names."""
    steps = of(seat)
    is_named = row.current_stage.kind in NAMED_FOR
    effort = row.effort if is_named else None
    if not (is_named and row.model):
        return Choice(_open_step(seat, row.routing.setbacks.get(row.stage, 0)), effort=effort)
    family = row.routing.model_family
    for number, step in enumerate(steps):
        if step.spec.model == row.model:
            return Choice(number, effort=effort)
    for number, step in enumerate(steps):
        if step.takes_model and step.family == family:
            return Choice(number, row.model, family, effort)
    for number, step in enumerate(steps):
        if step.takes_model and (step.runs_any_family or not family):
            return Choice(number, row.model, family, effort)
    return None


def _open_step(seat: Seat, wanted: int) -> int:
    """Return the first step from the wanted one on that no limit has closed, or else the last before it."""
    open_steps = [number for number in range(len(of(seat))) if number not in seat.closed_steps] or [0]
    return next((number for number in open_steps if number >= wanted), open_steps[-1])


def is_closed_for(row: Row, seat: Seat) -> bool:
    """Say whether a row needs a step that is closed, as it does when it names that step's model."""
    return bool(seat.closed_steps) and for_row(row, seat).choice.step in seat.closed_steps


def for_row(row: Row, seat: Seat) -> Seat:
    """Return the seat as it would be on a row."""
    if len(seat.steps) < 2 and not (row.model or row.effort or seat.choice.is_named_by_row or seat.relaunch):
        return seat  # Most seats, and asked for each of them and each waiting row in every sweep.
    return running(seat, choice_for(row, seat) or Choice())


def assignment(row: Row, seat: Seat, commit: str, brief: str, now: float) -> Assignment:
    """Make the record of a seat's turn at a row, with what it runs."""
    return Assignment(
        row.id,
        seat.name,
        seat.family,
        row.stage,
        commit,
        brief,
        now,
        runtime=seat.runtime,
        model=seat.spec.model or "",
        effort=seat.spec.effort or "",
        choice=seat.choice,
    )


def best_able(row: Row, seats: Sequence[Seat]) -> list[Seat]:
    """Keep the seats that are surest to be able to run the model that a row names."""
    if not row.model or row.current_stage.kind not in NAMED_FOR:
        return list(seats)
    family = row.routing.model_family
    able = [seat for seat in seats if choice_for(row, seat)]
    sure = [seat for seat in able if any(row.model == step.spec.model or family == step.family for step in of(seat))]
    return sure or able


def after_setback(row: Row) -> dict[str, int]:
    """Return the row's count of setbacks, with one more at its present stage."""
    setbacks = row.routing.setbacks
    return setbacks | {row.stage: setbacks.get(row.stage, 0) + 1}


def can_move_up(row: Row, seat: Seat) -> bool:
    """Say whether one more setback would take the row to another step of this seat's."""
    return choice_for(row.with_changes(setbacks=after_setback(row)), seat) != choice_for(row, seat)


def attempts_due(row: Row, seat: Seat) -> int:
    """Return how many attempts are to race, if the row has got as far as such a step of this seat's. Otherwise 0."""
    steps = of(seat)
    has_reached_last = row.routing.setbacks.get(row.stage, 0) >= len(steps) - 1
    return steps[-1].attempts if has_reached_last and not row.model else 0


def label(runtime: str, model: str | None, effort: str | None) -> str:
    """Name what a seat runs, as in `claude opus (high)`."""
    words = f"{runtime} {model}" if model else runtime
    return f"{words} ({effort})" if effort else words


def label_of(seat: Seat) -> str:
    return label(seat.runtime, seat.spec.model, seat.spec.effort)
