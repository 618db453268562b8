"""Wording a forge's checks and remarks for a row's author, with everybody's text quoted."""

from collections.abc import Iterable, Sequence

from supervisor.model.forge import Check, PullRequest, Remark
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row, RowState
from supervisor.rules import pull_requests, quoting
from supervisor.spec import prompts
from supervisor.store.store import Store
from supervisor.work.transitions import file_row


def of_remark(rig: Rig, remark: Remark) -> str:
    values = {"source": remark, "quotation": pull_requests.quotation(remark), "forge": rig.rules.via.label}
    return prompts.compose(rig, "github/remark", values)


def of_check(rig: Rig, check: Check, log: str) -> str:
    text = "\n".join(filter(None, [quoting.visible(check.text)[:2000], log[-5000:]]))
    values = {"source": check, "quotation": quoting.quoted(text), "name": quoting.named(check.name)}
    return prompts.compose(rig, "github/check", values | {"forge": rig.rules.via.label})


def findings(rig: Rig, pull: PullRequest, news: Iterable[str]) -> str:
    return prompts.compose(rig, "github/feedback", {"pull": pull, "news": news, "forge": rig.rules.via.label})


def file_late_objections(store: Store, rig: Rig, merged: Row, remarks: Sequence[Remark]) -> None:
    """Put objections that came too late to stop a merge before the user, as a draft."""
    summary = f"An objection came as pull request #{merged.pull.number} was merged"
    opening = f"Row {merged.id} has landed in spite of what follows. To take it out: rig revert {merged.id}"
    body = "\n\n".join([opening, *(of_remark(rig, remark) for remark in remarks)])
    reason = "it is for you to decide what follows from it"
    file_row(store, rig, summary, body, state=RowState.DRAFT, reason=reason, base=merged.base)
