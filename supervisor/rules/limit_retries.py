"""When a rate-limited seat is tried again."""

from collections.abc import Mapping

from supervisor.model.seats import Limit, LimitKind, Quota
from supervisor.model.settings import RigSettings
from supervisor.model.text import iso

MAX_BACKOFF = 1800
SAME_SPELL = 600  # A limit this soon after the last try is the same one, so the backoff goes on growing.
RESET_MARGIN = 60  # Clocks differ, and Claude Code carries on by itself at the reset.
ASK_AFTER_TRIES = {  # Only the first two can be expected to pass by themselves.
    LimitKind.USAGE: 8,
    LimitKind.OUTAGE: 8,
    LimitKind.CONTEXT: 3,
    LimitKind.REFUSED: 1,
    LimitKind.LOGIN: 1,
}
ASK_IF_LONGER = 6 * 3600
CAUSES = {
    LimitKind.USAGE: "a rate or usage limit",
    LimitKind.LOGIN: "its login was refused",
    LimitKind.OUTAGE: "its provider is not answering",
    LimitKind.CONTEXT: "its conversation is too long for the model",
    LimitKind.REFUSED: "its provider refused the request",
}


def entered(old: Limit, kind: LimitKind, detail: str, until: float | None, rules: RigSettings, now: float) -> Limit:
    """Return a seat's limit after its provider has refused a request."""
    if old.until:  # The same refusal, reported again.
        return old._replace(kind=kind, until=until or old.until)
    tries = old.tries + 1 if now - old.tried_at < SAME_SPELL else 1
    since = old.since if old.since and tries > 1 else now
    # A reset that has already passed would have the seat retry at once, over and over.
    backoff = min(rules.retry_after * 2 ** min(tries - 1, 20), max(MAX_BACKOFF, rules.retry_after))
    return Limit(kind, detail, now, until if until and until > now else now + backoff, tries, since=since)


def resumes_at(limit: Limit, quota: Mapping[str, Quota]) -> float:
    """Return when to try again. A quota that the CLI reports as full says that better than any backoff."""
    full = [window.resets_at for window in quota.values() if window.used >= 100 and window.resets_at > limit.at]
    return max(full) + RESET_MARGIN if full and limit.kind == LimitKind.USAGE else limit.until


def needs_human(limit: Limit, quota: Mapping[str, Quota]) -> bool:
    """Say whether a limit has lasted, or will last, long enough to tell the user."""
    assert limit.kind
    far_off = bool(limit.until) and resumes_at(limit, quota) - limit.at > ASK_IF_LONGER
    return limit.tries >= ASK_AFTER_TRIES[limit.kind] or far_off


def reason(limit: Limit, quota: Mapping[str, Quota]) -> str:
    assert limit.kind
    detail = f" ({limit.detail})" if limit.detail else ""
    return f"{CAUSES[limit.kind]}{detail}; it will be tried again at {iso(resumes_at(limit, quota))}"
