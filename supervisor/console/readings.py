"""What the panes of each view are given to draw."""

from supervisor.views import dashboard, row_times, seat_history
from supervisor.views.asks import AskView


class Fleet(dashboard.GlanceView):
    """What every view has."""

    read_only: bool
    rig_names: list[str]
    ask: AskView | None  # The one under the cursor.
    diff: str | None
    terminal: list[str]


class Focus(Fleet, dashboard.ProgressView):
    pass


class Control(Fleet, dashboard.DecisionsView):
    pass


class Matrix(Fleet, dashboard.ActivityView):
    pass


class River(Fleet, dashboard.RiverView):
    pass


class Pool(Fleet, dashboard.PoolView):
    pass


class OneSeat(Fleet, seat_history.SeatHistoryView):
    pass


class OneRow(Fleet, row_times.JourneyView):
    pass
