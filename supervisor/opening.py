"""Opening a RIG_HOME."""

from supervisor.context import Context
from supervisor.host.home import Home
from supervisor.sharing import Sharing


def open_context(home: Home) -> Context:
    return Context(home, _sharing_for)


def _sharing_for(context: Context) -> Sharing:
    if not context.is_shared:
        return Sharing()
    from supervisor.cluster.work_sync import WorkSync  # It loads git, which an everyday command has no need of.

    return WorkSync(context)
