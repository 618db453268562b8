"""Reading a member whose `runtime`, `model` or `effort` is a list."""

from typing import NamedTuple

from supervisor.model.errors import BadInput
from supervisor.model.text import listed
from supervisor.spec import schema

LISTABLE = ("runtime", "model", "effort")


class WrittenStep(NamedTuple):
    """What a member runs at one step, before its runtime is looked up."""

    runtime: str
    model: str | None
    effort: str | None
    family: str | None
    args: list[str]
    screen: dict[str, str]
    command: str | list[str] | None
    guard: bool
    attempts: int = 0


def of_member(member: schema.Member) -> list[WrittenStep]:
    """List a member's steps. With no list it has one."""
    keys = [key for key in LISTABLE if isinstance(getattr(member, key), list)]
    if len(keys) > 1:
        example = "runtime: [{runtime: pi, model: small}, {runtime: claude, model: opus}]"
        raise BadInput(f"{member._where}: {listed(keys)} are each a list. Make them one, such as `{example}`.")
    shared = WrittenStep(
        runtime=member.runtime if isinstance(member.runtime, str) else "auto",
        model=member.model if isinstance(member.model, str) else None,
        effort=member.effort if isinstance(member.effort, str) else None,
        family=member.family,
        args=member.args,
        screen=member.screen,
        command=member.command,
        guard=member.guard,
    )
    if not keys:
        return [shared]
    given: list[schema.Step] = getattr(member, keys[0])
    steps: list[WrittenStep] = []
    for step in given:
        is_only_a_race = step.model_fields_set == {"attempts"}
        steps.append(_over(steps[-1] if is_only_a_race and steps else shared, step))
        if step.command and steps[-1].runtime != "acp":
            raise BadInput(f"{member._where}: a step's command is for `runtime: acp`. Add that to the step.")
    _check(member, shared, steps)
    return steps


def _over(base: WrittenStep, step: schema.Step) -> WrittenStep:
    return WrittenStep(
        runtime=step.runtime or base.runtime,
        model=step.model or base.model,
        effort=step.effort or base.effort,
        family=step.family or base.family,
        args=base.args if step.args is None else step.args,
        screen=base.screen,
        command=step.command or base.command,
        guard=base.guard if step.guard is None else step.guard,
        attempts=step.attempts,
    )


def _check(member: schema.Member, shared: WrittenStep, steps: list[WrittenStep]) -> None:
    if any(step.attempts for step in steps[:-1]) or steps[0].attempts:
        raise BadInput(f"{member._where}: only the last step of a list can race, and it needs a step before it.")
    runtimes = list(dict.fromkeys(step.runtime for step in steps))
    if "terminal" in runtimes:
        raise BadInput(f"{member._where}: a terminal runs no agent, so it cannot be a step. Remove it from the list.")
    for key, value in {"model": shared.model, "family": shared.family, "args": shared.args}.items():
        if value and len(runtimes) > 1:
            advice = f"Give it in the step that it is for, such as {{runtime: {runtimes[0]}, {key}: ...}}"
            raise BadInput(f"{member._where}: its `{key}` cannot be meant for all of {listed(runtimes)}. {advice}.")
