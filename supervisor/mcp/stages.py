"""The tools that a seat uses on its row."""

import os
from typing import Annotated, ClassVar

from supervisor.mcp.tool import Number, OneOf, OnRow, Tool, ToolCall, about
from supervisor.model.errors import BadInput
from supervisor.model.proofs import REJECT_CODES
from supervisor.ops import proofs, rig_scope, stages, steering
from supervisor.rules.contract import ALL_NOTES
from supervisor.views.proofs import ProofView
from supervisor.views.rows import ClaimedRowView, OwnWorkView, RowView


class OnOwnRow(Tool):
    numbered: ClassVar = {"row": rig_scope.OWN_ROW}
    row: Number | None = about("Default: the row that you own.")


class WithNotes(Tool):
    verified: str | None = about("What was run, and what it showed.")
    why: str | None = about("Why it was done this way.")
    gaps: str | None = about("What is left undone or untested.")
    look_at: str | None = about("Where the reviewer should look hardest.")
    blast_radius: str | None = about("For risky files: what could break, for whom, and how to undo it.")

    def notes(self) -> dict[str, str]:
        values = self.model_dump()
        return {name: values[name] for name in ALL_NOTES if values[name]}


class Next(Tool):
    """Show who you are, the row that you own with its brief, and what you can do now."""

    effect = "reads"

    def run(self, tool_call: ToolCall) -> OwnWorkView:
        return tool_call.call(stages.whoami)


class Done(WithNotes, OnOwnRow):
    """Submit your work, then end your turn. Commit first: the worktree must be clean. If you own no row, your
    commits become one. To end a review, use approve or reject instead.
    """

    summary: str = about("What changed, and how it was verified.", ...)
    outcome: str | None = about(
        "To stop without the work: not-needed, cannot-do, contradicts-tests, or another that your brief lists."
    )

    def run(self, tool_call: ToolCall) -> RowView:
        return tool_call.call(stages.done, self.row, self.summary, self.notes(), self.outcome)


class Approve(OnOwnRow):
    """Approve the commit that you were given to review, then end your turn."""

    summary: str = about("What you checked, and a line for each success criterion that your brief numbers.", ...)
    pick: str | None = about("In a race: the label of the attempt that is to land.")

    def run(self, tool_call: ToolCall) -> RowView:
        return tool_call.call(stages.review, self.row, self.summary, None, self.pick)


class Reject(OnOwnRow):
    """Return the row that you are reviewing to its author, then end your turn."""

    reason: Annotated[str, OneOf("reason", REJECT_CODES)] = about("The kind of fault.", ...)
    summary: str = about("Each finding.", ...)

    def run(self, tool_call: ToolCall) -> RowView:
        return tool_call.call(stages.review, self.row, self.summary, self.reason)


class Block(OnOwnRow):
    """Set your row aside, then end your turn. Its work is kept. Give exactly one of on, until and ask."""

    on: Number | None = about("Until this other row, of any rig, is finished.")
    until: str | None = about("Until an ISO time, or for a duration like 2h.")
    ask: str | None = about("Until the user answers this question.")

    def run(self, tool_call: ToolCall) -> RowView:
        return tool_call.call(stages.block, self.row, self.on, self.until, self.ask)


class ProofAdd(OnRow):
    """Record a verdict on a row's commit. It cannot be edited, and a failure keeps that commit from the trunk."""

    kind: str = about("One word, like benchmark or security.", ...)
    verdict: Annotated[str, OneOf("verdict", ("pass", "fail"))]
    summary: str = about("What was done, and what it showed.", ...)
    files: list[str] = about("Paths of files to copy in.", [])

    def run(self, tool_call: ToolCall) -> ProofView:
        if any("\0" in path for path in self.files):
            raise BadInput("A path in files holds a NUL character. Take it out.")
        files = list(map(os.path.abspath, self.files))
        return tool_call.call(proofs.add, self.row, self.kind, self.verdict == "pass", self.summary, files)


class QueueClaim(Tool):
    """Take a queued row and get its brief. rig also assigns rows to you without this."""

    numbered: ClassVar = {"row": rig_scope.OWN_ROW}
    row: Number | None = about("Default: the next one that you may take.")

    def run(self, tool_call: ToolCall) -> ClaimedRowView:
        return tool_call.call(steering.claim, self.row, None)
