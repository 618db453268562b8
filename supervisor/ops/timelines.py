"""Reading all that has happened to a row."""

from supervisor.ops import OpenTo, operation
from supervisor.session import Session
from supervisor.views.row_timeline import RowTimelineView, row_timeline_view
from supervisor.work.row_access import visible_row


@operation(open_to=OpenTo.SEATS)
def of_row(session: Session, number: int) -> RowTimelineView:
    """Show a row, with its requests, questions, answers, commands, verdicts and checks in the order of time."""
    return row_timeline_view(session, visible_row(session, number))
