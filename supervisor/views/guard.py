"""The guard's answers, as callers see them."""

from typing_extensions import TypedDict


class GuardVerdictView(TypedDict):
    allowed: bool
    reason: str | None
    seat: str | None


class RevokedView(TypedDict):
    seat: str
    revoked: list[str]
