"""The tools that create, read and steer rows."""

from typing import Annotated

from supervisor.mcp.tool import Count, Number, OneOf, OnRig, OnRow, Tool, Visit, WithFiles, about
from supervisor.model.errors import BadInput
from supervisor.model.rows import PRIORITIES, RowState
from supervisor.ops import comments, gates, proofs, rows, steering
from supervisor.session import Data


class WithFields(Tool):
    body: str | None = about(
        "All that the builder needs, in Markdown. The sections ## Problem, ## Success, ## Non-goals, ## Constraints, "
        "## Validation, ## Output and ## Scrutiny fill the row's contract."
    )
    scope: list[str] | None = about("Gitignore-style patterns for the paths that it may change.")
    after: list[Number] | None = about("Rows that must be done first.")
    priority: Annotated[str, OneOf("priority", PRIORITIES)] | None = None
    flow: str | None = about("change (build, review, land), feature, bug, task (nothing lands), or the team's own.")
    destination: str | None = about("The seat for the first stage. Default: whoever is free.")
    mission: str | None = about("A label for a group of rows.")
    slice: str | None = about("A label for a part of a mission.")
    base: str | None = about("A branch to cut from and land on, in place of the trunk.")
    fresh: bool | None = about("False has each seat carry on in its conversation.")
    verify: list[str] | None = about("Commands that must exit 0 before it lands. Only the user may give them.")
    budget: str | None = about("Like $5 or 2M tokens.")

    def given(self) -> Data:
        return self.model_dump(exclude_none=True, exclude={"rig", "row", "files"})


class QueueCreate(WithFiles, OnRig, WithFields):
    """Queue a piece of work as a row. A free seat is given it, and sees nothing but the row. If it comes back as a
    draft, its reason says what to add with queue_edit."""

    summary: str = about("One line that says what is wanted.", ...)
    key: str | None = about("Creating with the same key again returns the same row.")

    def run(self, visit: Visit) -> Data:
        return visit.call(rows.create, self.given(), self.rig, self.uploads())


class QueueEdit(WithFields, OnRow):
    """Replace the given fields of a row. An empty value clears one. Whoever holds the row is told."""

    effect = "destroys"
    summary: str | None = None

    def run(self, visit: Visit) -> Data:
        changes = self.given()
        if not changes:
            raise BadInput("Say what to change.")
        return visit.call(rows.edit, self.row, changes)


class QueueComment(WithFiles, OnRow):
    """Add the user's words to a row. One that was handed in goes back to its author, and one that is done gets a
    row to follow it up."""

    text: str

    def run(self, visit: Visit) -> Data:
        return visit.call(comments.add, self.row, self.text, self.uploads())


class QueueList(OnRig):
    """List the open rows."""

    effect = "reads"
    state: Annotated[str, OneOf("state", RowState)] | None = None
    destination: str | None = about("Only rows that this seat holds or is to start.")
    all: bool = about("Finished rows too.", False)
    limit: Count = 100

    def run(self, visit: Visit) -> list[Data]:
        page = visit.call(rows.list_rows, self.rig, self.destination, self.state, self.all, self.limit)
        if page["more"]:
            visit.notes.append(f"Only {self.limit} are shown, and more were left out. Raise limit to see them.")
        return list(page["rows"])


class QueueShow(OnRow):
    """Show a row, with the user's own words about it and what each seat that held it reported."""

    effect = "reads"

    def run(self, visit: Visit) -> Data:
        return visit.call(rows.show, self.row)


class QueueWhy(OnRow):
    """Say exactly what a row is waiting for."""

    effect = "reads"

    def run(self, visit: Visit) -> Data:
        return visit.call(steering.why, self.row)


class QueueCancel(OnRow):
    """Cancel a row for good. Its branch is kept."""

    effect = "destroys"

    def run(self, visit: Visit) -> Data:
        return visit.call(rows.cancel, self.row)


class QueueMove(OnRow):
    """Take a row from its holder and give it, with its work so far, to another seat."""

    effect = "destroys"
    to: str | None = about("A seat. Default: whoever is free.")

    def run(self, visit: Visit) -> Data:
        return visit.call(steering.reassign, self.row, self.to)


class QueueHold(OnRow):
    """Keep a row from its next stage and from the trunk, until queue_release."""

    reason: str | None = None

    def run(self, visit: Visit) -> Data:
        return visit.call(steering.hold, self.row, self.reason or "no reason was given")


class QueueRelease(OnRow):
    """Lift your hold (the user lifts all), wake a parked row, or queue a draft that is whole."""

    def run(self, visit: Visit) -> Data:
        return visit.call(steering.release, self.row)


class Gate(OnRow):
    """List the gates between a row and the trunk. A verdict of fail or missing keeps it from landing."""

    effect = "reads"

    def run(self, visit: Visit) -> list[Data]:
        return visit.call(gates.show, self.row)


class ProofList(OnRig):
    """List the verdicts on a row: reviews, checks and others. One that is not current is void."""

    effect = "reads"
    row: Number | None = about("Default: the row that you hold, or else every started row.")

    def run(self, visit: Visit) -> list[Data]:
        return visit.call(proofs.list_proofs, self.row, self.rig)
