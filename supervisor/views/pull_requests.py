"""The pull requests that rows have, as callers see them."""

from typing_extensions import TypedDict

from supervisor.model.rows import Row
from supervisor.model.text import iso
from supervisor.rules import pull_requests
from supervisor.session import Session
from supervisor.views.proofs import verdict_of
from supervisor.views.rows import row_reason


class PullProofView(TypedDict):
    kind: str
    verdict: str
    summary: str


class PullRequestView(TypedDict):
    number: int
    url: str
    row: int
    rig: str
    summary: str
    state: str
    stage: str
    head: str | None
    reason: str | None
    watched: bool
    rounds: int
    proofs: list[PullProofView]
    waiting_for: list[str]
    trouble: str | None
    changed_at: str


def pull_request_view(session: Session, row: Row) -> PullRequestView:
    pull = row.pull
    proofs = [
        proof for proof in session.store.proofs.of(row.id) if proof.id in pull.counted and proof.commit == row.head
    ]
    reason = row_reason(row, session.context.rig(row.rig).state)
    return {
        "number": pull.number,
        "url": pull.url,
        "row": row.id,
        "rig": row.rig,
        "summary": row.summary,
        "state": row.state,
        "stage": row.stage,
        "head": row.head,
        "reason": reason or row.findings.partition("\n")[0] or None,
        "watched": pull.watched,
        "rounds": row.rounds,
        "proofs": [{"kind": proof.kind, "verdict": verdict_of(proof), "summary": proof.summary} for proof in proofs],
        "waiting_for": list(pull.awaited) if pull_requests.on_forge(row) else [],
        "trouble": pull.unknown or None,
        "changed_at": iso(pull.changed_at),
    }
