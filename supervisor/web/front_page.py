"""What the board's front page shows: each team's summary, and its open rows."""

from supervisor.model.rigs import RigKind
from supervisor.model.rows import Priority
from supervisor.ops import summary
from supervisor.session import Session
from supervisor.views import dashboard
from supervisor.views.rows import RowView
from supervisor.views.summary.outline import outline
from supervisor.web.pages import Frame, TemplateValues

MOST_CARDS = 6  # In a column, before the rest are folded away. Pressing rows never are.


def gather(session: Session, frame: Frame, period: str | None) -> TemplateValues:
    asked = {ask["row"] for ask in frame["asks"]}
    behind: dict[int, int] = {}  # By ask, in the order of each team's ranking.
    rigs = []
    for rig in frame["rigs"]:
        values: TemplateValues = {**rig, "summary": None}
        if rig["kind"] == RigKind.TEAM:
            (view,) = summary.summary(session, rig["name"], period)
            values |= {"summary": view, "outline": outline(view)}
            behind |= {ask["id"]: ask["rows_waiting"] for ask in view["asks"]}
            asked |= {row["id"] for row in view["stuck"] if row["ask"]}  # One ask may block many rows.
        rigs.append(values | _columns(session, rig["name"], asked))
    place = {number: index for index, number in enumerate(behind)}
    return {
        "rigs": rigs,
        "asks": sorted(frame["asks"], key=lambda ask: (-behind.get(ask["id"], 0), place.get(ask["id"], len(place)))),
        "behind": behind,
        "asked": asked,
        "states": {seat["name"]: seat["state"] for seat in frame["seats"]},
        "period": period,
    }


def _columns(session: Session, rig: str, asked: set[int | None]) -> TemplateValues:
    """Split each stage's rows into those that are shown and those that are folded away."""

    def is_pressing(row: RowView) -> bool:
        return row["id"] in asked or row["priority"] == Priority.CRITICAL

    def urgency(row: RowView) -> tuple[bool, bool, int]:
        return not is_pressing(row), not row["owner"], -Priority(row["priority"]).rank

    view = dashboard.columns(session, rig)
    columns = []
    for column in view["columns"]:
        rows = sorted(column["rows"], key=urgency)
        shown = max(MOST_CARDS, sum(map(is_pressing, rows)))
        columns.append({"name": column["name"], "rows": rows, "shown": rows[:shown], "folded": rows[shown:]})
    return {**view, "columns": columns}
