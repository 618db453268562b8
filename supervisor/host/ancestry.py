"""The seat that this process descends from, when something in between has emptied its environment."""

import os
from pathlib import Path

from supervisor.host import processes
from supervisor.host.home import Home


def seat_variables() -> dict[str, str]:
    """Return the RIG_ variables of the nearest ancestor that belongs to a launch.

    With RIG_HOME set, only that home's launches count.
    """
    home = Home.find().root if os.environ.get("RIG_HOME") else None
    for pid in processes.ancestors():
        env = processes.environment(pid) or {}
        if env.get("RIG_LAUNCH_ID") and env.get("RIG_HOME") and home in (None, Path(env["RIG_HOME"]).resolve()):
            return {name: value for name, value in env.items() if name.startswith("RIG_")}
    return {}
