"""The optional decider's three questions. Every answer is logged with who gave it, and none lets a row past a gate."""

from collections.abc import Sequence
from typing import Any

from supervisor.context import Context
from supervisor.host.git.repository import Git
from supervisor.inbox import asks, messages
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.errors import RigError
from supervisor.model.proofs import ProofKind
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.seats import Seat
from supervisor.rules import confidence, contract, staffing, voiding
from supervisor.rules.confidence import NO, YES, Band, Judgement
from supervisor.runtimes import deciders
from supervisor.spec import prompts
from supervisor.store.store import Store
from supervisor.work import proofs
from supervisor.work.transitions import find

MAX_DIFF = 40_000
YES_OR_NO = {YES: "yes", NO: "no"}


def _ask(
    context: Context, rig: Rig, about: Row | Seat, name: str, state: dict[str, Any], options: dict[str, str]
) -> tuple[Judgement, Band]:
    """Ask the decider one question, and log its answer."""
    instructions = prompts.compose(rig, f"judgements/{name}", {})
    prompt = prompts.compose(rig, "judgements/cli", {"instructions": instructions, "state": state, "options": options})
    judgement = deciders.ask(
        rig.rules.decider, deciders.Question(instructions, state, options, prompt), context.env(rig.name)
    )
    band = confidence.band(rig.rules.decider, name, judgement)
    context.store.log(
        "decider.answered",
        about,
        judgement.by,
        question=name,
        choice=judgement.choice,
        confidence=judgement.confidence,
        band=band,
    )
    return judgement, band


def _described(row: Row) -> dict[str, Any]:
    return {"summary": row.summary, "body": row.body[:8000], "contract": contract.fields(row), "stage": row.stage}


def lead_for(store: Store, rig: Rig, apart_from: Sequence[str]) -> Seat | None:
    leads = staffing.leads(store.seats.all(rig.name))
    return next((seat for seat in leads if seat.name not in apart_from), None)


def _refer(store: Store, rig: Rig, band: Band, text: str, apart_from: Sequence[str] = ()) -> None:
    """Pass on the decider's doubt without holding up work. The user has at most one such ask open."""
    lead = lead_for(store, rig, apart_from) if band == Band.REVIEW else None
    if lead:
        messages.notify(store, rig, lead, "unsure", {"text": text})
    elif not any(ask.kind == AskKind.UNSURE for ask in store.asks.open(rig.name)):
        asks.raise_ask(store, Ask(rig.name, AskKind.UNSURE, f"{text} Any answer closes this."))


def choose_seat(context: Context, rig: Rig, row: Row, seats: Sequence[Seat]) -> Seat:
    """Choose a seat for the row. The first is the rules' own choice, which stands unless the decider is sure."""
    options = {
        seat.name: f"{seat.runtime} ({seat.spec.model or seat.family}), context used: {seat.usage.context}"
        for seat in seats
    }
    try:
        judgement, band = _ask(context, rig, row, "seat", _described(row), options)
    except RigError as error:
        context.store.log("decider.failed", row, question="seat", reason=str(error))
        return seats[0]
    if band == Band.ACT:
        return next(seat for seat in seats if seat.name == judgement.choice)
    advice = f"If another fits better: rig queue move {row.id} --to SEAT."
    _refer(
        context.store,
        rig,
        band,
        f"The decider is unsure who should have row {row.id} ({row.summary}), so it goes to {seats[0].name}. {advice}",
    )
    return seats[0]


def grants_more_time(context: Context, rig: Rig, seat: Seat, screen: str) -> bool:
    """Say whether a seat that the rules call stuck gets more time before the next recovery step."""
    row = context.store.rows.owned_by(seat.name)
    try:
        judgement, band = _ask(
            context,
            rig,
            seat,
            "stuck",
            {"signs": seat.reason, "screen": screen, "work": _described(row) if row else None},
            YES_OR_NO,
        )
    except RigError as error:
        context.store.log("decider.failed", seat, question="stuck", reason=str(error))
        return False
    if band != Band.ACT:
        _refer(
            context.store,
            rig,
            band,
            f"The decider is unsure whether {seat.name} is stuck ({seat.reason}). Look: rig capture {seat.name}.",
            [seat.name],
        )
    return band != Band.ACT or judgement.choice == NO


def weigh_merge(context: Context, rig: Rig, row: Row) -> None:
    """Ask whether the row should be merged, and record the answer. A proof with a code defers to somebody else.

    This raises if the decider cannot be reached, and the row then waits.
    """
    assert row.head
    git = Git(rig.repo)
    verdicts = [
        f"{proof.kind} by {proof.by}: {proof.summary[:2000]}"
        for proof in voiding.in_force(row, context.store.proofs.of(row.id))
        if proof.commit == row.head
    ]
    diff = git.patch(f"{git.tip(rig.rules.tip_of(row.base))}...{row.head}", (), MAX_DIFF)
    judgement, band = _ask(
        context,
        rig,
        row,
        "merge",
        _described(row) | {"notes": row.notes, "verdicts": verdicts, "diff": diff},
        YES_OR_NO,
    )
    summary = f"{judgement.in_favour():.2f} in favour of merging"
    with context.store.transaction():
        if find(context.store, row.id).moved_at == row.moved_at:  # Else it may ask for something else by now.
            code = None if band == Band.ACT else band
            proofs.add(
                context.store, row, ProofKind.DECIDER, band == Band.ACT, row.head, summary, by=judgement.by, code=code
            )
