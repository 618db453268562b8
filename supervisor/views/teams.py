"""Setting a team up and starting it, as callers see that."""

from collections.abc import Callable
from typing import NotRequired

from typing_extensions import TypedDict

from supervisor import runtimes
from supervisor.model.rigs import Rig, RigState
from supervisor.model.seats import Seat
from supervisor.rules import budget, steps

SANDBOXED = "runs in a sandbox that has the network, and of your files only its worktree, git's data and its login"


class StepView(TypedDict):
    """One entry of a seat's list of models or runtimes."""

    runtime: str
    model: str | None
    effort: str | None
    family: str
    attempts: int | None
    allowed: str
    billing: str | None


class PlannedSeatView(TypedDict):
    name: str
    role: str
    runtime: str
    family: str
    allowed: str
    billing: str | None
    host: str | None
    steps: list[StepView]


class TeamSettingsView(TypedDict):
    name: str
    repo: str
    kind: str
    paused: bool
    trunk: str
    check: str | None
    setup: str | None
    copy: list[str]
    strategy: str
    push: str | None
    via: str
    auto_merge: bool
    approval: bool
    risky: list[str]
    budget: dict[str, str | None]
    notify: list[str]


class TeamView(TeamSettingsView):
    """What `rig up` has started, or would start."""

    detected: list[str]  # The settings that come from the repository's own files.
    review: str
    subscribe: str | None
    trusted: list[str]
    untried: list[str]
    warnings: list[str]
    seats: list[PlannedSeatView]


class TeamFileView(TypedDict):
    """What `rig init` has written. With no `path`, it wrote no team file and detected nothing."""

    path: str | None
    trunk: NotRequired[str | None]
    check: NotRequired[str | None]
    setup: NotRequired[str | None]
    setup_on: NotRequired[list[str]]
    copy: NotRequired[list[str]]
    agents: NotRequired[list[str]]


class OnboardingView(TypedDict):
    repo: str
    rig: str
    applied: bool
    steps: list[str]
    warnings: list[str]
    lead: str | None


def team_settings_view(rig: Rig) -> TeamSettingsView:
    rules = rig.rules
    return {
        "name": rig.name,
        "repo": rig.repo,
        "kind": rig.kind,
        "paused": rig.state == RigState.PAUSED,
        "trunk": rules.trunk,
        "check": rules.check,
        "setup": rules.setup,
        "copy": list(rules.copy),
        "strategy": rules.strategy,
        "push": rules.push,
        "via": rules.via,
        "auto_merge": rules.auto_merge,
        "approval": rules.approval,
        "risky": list(rules.risky),
        "budget": {
            "per_row": budget.words(rules.per_row) or None,
            "per_day": budget.words(rules.per_day) or None,
            "reserve": budget.reserve_in_words(rules.reserve) or None,
        },
        "notify": [address.partition("://")[0] for address in rules.notify.to],
    }


def planned_seat_view(seat: Seat, billing_of: Callable[[Seat], str | None]) -> PlannedSeatView:
    all_steps = [_step_view(at_step, billing_of(at_step)) for at_step in steps.at_each_step([seat])]
    return {
        "name": seat.name,
        "role": seat.role,
        "runtime": seat.runtime,
        "family": seat.family,
        "allowed": all_steps[0]["allowed"],
        "billing": all_steps[0]["billing"],
        "host": seat.host or None,
        "steps": all_steps,
    }


def _step_view(seat: Seat, billing: str | None) -> StepView:
    return {
        "runtime": seat.runtime,
        "model": seat.spec.model,
        "effort": seat.spec.effort,
        "family": seat.family,
        "attempts": steps.of(seat)[seat.choice.step].attempts or None,
        "allowed": SANDBOXED if seat.spec.sandbox else runtimes.of(seat).describe_permissions(),
        "billing": billing or None,
    }
