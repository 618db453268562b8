"""Secrets, skills and standing rules, as callers see them."""

from typing_extensions import TypedDict

from supervisor.model.rigs import StandingRule
from supervisor.model.text import iso


class SecretView(TypedDict):
    name: str
    seats: list[str]
    set_at: str


class ChangedSecretView(TypedDict):
    name: str
    seats: list[str]
    other_hosts: list[str]  # Those that run a seat with this secret. Each has secrets of its own.
    sources: list[str]  # Those whose commands are given it.


class SkillView(TypedDict):
    name: str
    source: str
    enabled: bool
    roles: list[str]
    seats: list[str]
    summary: str
    path: str


class ChosenSkillView(TypedDict):
    name: str
    enabled: bool
    roles: list[str]
    seats: list[str]  # Those whose skills have changed.


class RuleView(TypedDict):
    id: int
    text: str
    by: str
    created_at: str


def rule_view(rule: StandingRule) -> RuleView:
    return {"id": rule.id, "text": rule.text, "by": rule.by, "created_at": iso(rule.at)}
