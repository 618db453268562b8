"""What the server does for itself in the background: keeping its log small, and following an upgrade of rig."""

import os
import threading
from collections.abc import Callable

from supervisor.host import capped_log
from supervisor.host.renewal import Renewal
from supervisor.web.settings import Settings

LOOK_EVERY = 2.0


class Upkeep:
    def __init__(self, settings: Settings, stop: Callable[[], None]) -> None:
        self.settings = settings
        self.stop = stop
        self.renewal = Renewal(settings.home, "supervisor.web.server")
        self.upgraded = False
        threading.Thread(target=self._watch, name="upkeep", daemon=True).start()

    def _watch(self) -> None:
        while not self.upgraded and not self.settings.stopping.wait(LOOK_EVERY):
            capped_log.trim(self.settings.home.web_log)
            if self.renewal.is_due() and self.renewal.has_successor() and not self.settings.stopping.is_set():
                self.upgraded = True
                self.stop()

    def hand_over(self, host: str, port: int) -> None:
        """Once the server has stopped. If that was for an upgrade, this process becomes the new server."""
        if not self.upgraded:
            return
        settings = self.settings
        words = ["web", "run", f"--host={host}", f"--port={port}"]
        words += [f"--allow-host={name}" for name in settings.allowed_hosts]
        given = {"RIG_API_TOKEN": settings.given_token, "RIG_WEBHOOK_SECRET": settings.webhook_secret}
        self.renewal.become(words, {**os.environ, **given})
