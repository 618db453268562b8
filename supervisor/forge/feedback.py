"""Wording a forge's checks and remarks for a row's author, with everybody's text quoted."""

from collections.abc import Iterable, Sequence

from supervisor.inbox import asks
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.forge import Check, PullRemark, PullRequest
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.rules import pull_requests, quoting
from supervisor.spec import prompts
from supervisor.store.store import Store


def of_remark(rig: Rig, remark: PullRemark) -> str:
    values = {"source": remark, "quotation": pull_requests.quotation(remark), "forge": rig.rules.via.label}
    return prompts.compose(rig, "github/remark", values)


def of_check(rig: Rig, check: Check, log: str) -> str:
    text = "\n".join(filter(None, [quoting.visible(check.text)[:2000], log[-5000:]]))
    values = {"source": check, "quotation": quoting.quoted(text), "name": quoting.named(check.name)}
    return prompts.compose(rig, "github/check", values | {"forge": rig.rules.via.label})


def findings(rig: Rig, pull: PullRequest, news: Iterable[str]) -> str:
    return prompts.compose(rig, "github/feedback", {"pull": pull, "news": news, "forge": rig.rules.via.label})


def report_late_objections(store: Store, rig: Rig, merged: Row, remarks: Sequence[PullRemark]) -> None:
    """Tell the user of objections that came too late to stop a merge."""
    opening = (
        f"Row {merged.id} ({merged.summary}) has landed, but an objection came as pull request #{merged.pull.number} "
        f"was merged. To take it out: rig revert {merged.id}"
    )
    text = "\n\n".join([opening, *(of_remark(rig, remark) for remark in remarks)])
    asks.raise_ask(store, Ask(rig.name, AskKind.MERGED, text))
