"""The tools that create, read and steer rows."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar, cast

from pydantic import create_model

from supervisor.mcp.tool import Count, Number, OneOf, OnRig, OnRow, Tool, ToolCall, WithFiles, about
from supervisor.model.errors import BadInput
from supervisor.model.row_fields import ROW_FIELDS, Declared, RowFields
from supervisor.model.rows import RowState
from supervisor.ops import comments, gates, proofs, rows, steering, timelines
from supervisor.views.gates import GateView
from supervisor.views.proofs import ProofView
from supervisor.views.rows import CancelledRowView, ReleasedRowView, RowDetailView, RowView
from supervisor.views.why import WhyView


class WithFields(Tool):
    def given(self) -> RowFields:
        return cast(RowFields, self.model_dump(exclude_none=True, include=set(ROW_FIELDS)))


RowTool = TypeVar("RowTool", bound=WithFields)


def with_row_fields(*left_out: str) -> Callable[[type[RowTool]], type[RowTool]]:
    """Give a tool an argument for each field of a row that it does not declare itself."""

    def extend(tool: type[RowTool]) -> type[RowTool]:
        arguments: dict[str, Any] = {}
        for name, declared in ROW_FIELDS.items():
            field = declared.field
            if field.in_mcp and name not in (*left_out, *tool.model_fields):
                arguments[name] = (_type_of(declared) | None, about(field.mcp_help or field.help))
        return create_model(tool.__name__, __base__=tool, __doc__=tool.__doc__, **arguments)

    return extend


def _type_of(declared: Declared) -> Any:
    item: Any = Number if declared.type is int else declared.type
    if declared.field.choices:
        item = Annotated[str, OneOf(declared.name, declared.field.choices)]
    return list[item] if declared.is_list else item


@with_row_fields()
class QueueCreate(WithFiles, OnRig, WithFields):
    """Queue a piece of work as a row. A free seat is given it, and sees nothing but the row. If it comes back as a
    draft, its reason says what to add with queue_edit."""

    summary: str = about(ROW_FIELDS["summary"].field.help, ...)

    def run(self, tool_call: ToolCall) -> RowView:
        return tool_call.call(rows.create, self.given(), self.rig, self.uploads())


@with_row_fields("key")
class QueueEdit(WithFields, OnRow):
    """Replace the given fields of a row. An empty value clears one. The row's owner is told."""

    effect = "destroys"

    def run(self, tool_call: ToolCall) -> RowView:
        changes = self.given()
        if not changes:
            raise BadInput("Say what to change.")
        return tool_call.call(rows.edit, self.row, changes)


class QueueComment(WithFiles, OnRow):
    """Add the user's words to a row. If the row has been submitted, it goes back to its author. If it is done, a
    follow-up row is created.
    """

    text: str

    def run(self, tool_call: ToolCall) -> RowView:
        return tool_call.call(comments.add, self.row, self.text, self.uploads())


class QueueList(OnRig):
    """List the open rows, or search all of them."""

    effect = "reads"
    state: Annotated[str, OneOf("state", RowState)] | None = None
    destination: str | None = about("Only rows that this seat owns or will start.")
    all: bool = about("Include finished rows.", False)
    search: str | None = about("Only rows, finished too, whose text or comments have all these words.")
    limit: Count = 100

    def run(self, tool_call: ToolCall) -> list[RowView]:
        page = tool_call.call(
            rows.list_rows,
            self.rig,
            state=self.state,
            destination=self.destination,
            everything=self.all,
            search=self.search,
            limit=self.limit,
        )
        if page["more"]:
            tool_call.notes.append(f"Only {self.limit} are shown, and more were left out. Raise limit to see them.")
        return page["items"]


class QueueShow(OnRow):
    """Show a row, with the user's own words about it and what each of its owners reported."""

    effect = "reads"

    def run(self, tool_call: ToolCall) -> RowDetailView:
        return tool_call.call(timelines.of_row, self.row)


class QueueWhy(OnRow):
    """Say exactly what a row is waiting for."""

    effect = "reads"

    def run(self, tool_call: ToolCall) -> WhyView:
        return tool_call.call(steering.why, self.row)


class QueueCancel(OnRow):
    """Cancel a row for good, with its open children if it is an epic. Its branch is kept."""

    effect = "destroys"

    def run(self, tool_call: ToolCall) -> CancelledRowView:
        return tool_call.call(rows.cancel, self.row)


class QueueMove(OnRow):
    """Take a row from its owner and give it, with its work so far, to another seat."""

    effect = "destroys"
    to: str | None = about("A seat. Default: whoever is free.")

    def run(self, tool_call: ToolCall) -> RowView:
        return tool_call.call(steering.reassign, self.row, self.to)


class QueueHold(OnRow):
    """Put a row on hold. It does not move on or merge until queue_release."""

    reason: str | None = None

    def run(self, tool_call: ToolCall) -> RowView:
        return tool_call.call(steering.hold, self.row, self.reason or "no reason was given")


class QueueRelease(OnRow):
    """Release your hold on a row, unblock a blocked row, or queue a complete draft. The user can release any hold."""

    def run(self, tool_call: ToolCall) -> ReleasedRowView:
        return tool_call.call(steering.release, self.row)


class Gate(OnRow):
    """List the conditions (gates) that a row must meet to be merged. A verdict of fail or missing stops the merge."""

    effect = "reads"

    def run(self, tool_call: ToolCall) -> list[GateView]:
        return tool_call.call(gates.show, self.row)


class ProofList(OnRig):
    """List the verdicts on a row: reviews, checks and others. One that is not current is void."""

    effect = "reads"
    row: Number | None = about("Default: the row that you own, or else every started row.")

    def run(self, tool_call: ToolCall) -> list[ProofView]:
        return tool_call.call(proofs.list_proofs, self.row, self.rig)
