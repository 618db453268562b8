"""What the server does for itself in the background: keeping its log small, and following an upgrade of rig."""

import os
import threading
from collections.abc import Callable

from supervisor.host import capped_log
from supervisor.host.renewal import Renewal
from supervisor.web.settings import Settings

POLL_SECONDS = 2.0


class Upkeep:
    def __init__(self, settings: Settings, stop: Callable[[], None]) -> None:
        self.settings = settings
        self.stop = stop
        self.renewal = Renewal(settings.home, "supervisor.web.server")
        self.upgraded = False
        threading.Thread(target=self._watch, name="upkeep", daemon=True).start()

    def _watch(self) -> None:
        while not self.upgraded and not self.settings.stopping.wait(POLL_SECONDS):
            capped_log.trim(self.settings.home.web_log)
            if self.renewal.is_due() and self.renewal.has_successor() and not self.settings.stopping.is_set():
                self.upgraded = True
                self.stop()

    def hand_over(self, host: str, port: int) -> None:
        """Replace this process with the new server, if the old one stopped for an upgrade."""
        if not self.upgraded:
            return
        settings = self.settings
        arguments = ["web", "run", f"--host={host}", f"--port={port}"]
        arguments += [f"--allow-host={name}" for name in settings.allowed_hosts]
        secrets = {"RIG_API_TOKEN": settings.given_token, "RIG_WEBHOOK_SECRET": settings.webhook_secret}
        self.renewal.become(arguments, {**os.environ, **secrets})
