"""Whether, and how soon, an agent that died is started again."""

from collections.abc import Sequence

from supervisor.model.seats import Launch, LaunchCause, LaunchEnding
from supervisor.model.settings import RigSettings
from supervisor.model.text import age, counted

MAX_BACKOFF = 120
MAX_LOSSES = 10  # A reboot is no fault of the agent's, but one that keeps killing tmux must still be stopped.


def after_death(recent: Sequence[Launch], rules: RigSettings) -> tuple[float | None, str]:
    """Return the seconds to wait before a restart, or None to give up, and the reason.

    `recent` are the launches that ended inside the restart window. The last is the one that just died.
    """
    window = age(rules.restart_window)
    deaths = sum(launch.ending == recent[-1].ending for launch in recent)
    if recent[-1].ending == LaunchEnding.LOST:
        if deaths > MAX_LOSSES:
            return None, f"its pane vanished {deaths} times within {window}"
        return 0, "its pane vanished; restarting"
    if recent[-1].cause == LaunchCause.ASKED and recent[-1].ready_at is None:
        return None, "it exited while starting"  # Someone is waiting to hear, and a second try would end the same way.
    if deaths > rules.max_restarts:
        return None, f"it exited {counted(deaths, 'time')} within {window}"
    return min(2 ** (deaths - 1) - 1, MAX_BACKOFF), f"it exited; restart {deaths} of {rules.max_restarts}"
