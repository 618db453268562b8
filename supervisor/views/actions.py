"""What a row's agents have run, as callers see it."""

from typing_extensions import TypedDict

from supervisor.model.actions import Action
from supervisor.model.rows import Assignment
from supervisor.model.text import iso
from supervisor.rules import actions


class ActionView(TypedDict):
    at: str
    stage: str
    seat: str
    kind: str
    command: str
    state: str
    status: int | None
    output: str
    subagent: bool
    headline: str


class ActionsView(TypedDict):
    actions: list[ActionView]
    notes: list[str]  # On what the actions leave out.


def action_view(action: Action, assignment: Assignment) -> ActionView:
    return {
        "at": iso(action.at),
        "stage": assignment.stage,
        "seat": action.seat,
        "kind": action.kind,
        "command": action.command,
        "state": action.state,
        "status": action.status,
        "output": action.output,
        "subagent": action.subagent,
        "headline": actions.headline(action),
    }
