"""What one server was started with."""

from dataclasses import dataclass, field
from threading import Event
from typing import cast

from starlette.requests import Request

from supervisor.host import web
from supervisor.host.home import Home


@dataclass(frozen=True)
class Settings:
    home: Home
    allowed_hosts: tuple[str, ...] = ()
    given_token: str = field(default="", repr=False)
    webhook_secret: str = field(default="", repr=False)
    stopping: Event = field(default_factory=Event)

    def token(self) -> str:
        """Return the API's token. It is read each time, so that a rotation applies at once."""
        return self.given_token or web.token(self.home)


def settings_of(request: Request) -> Settings:
    return cast(Settings, request.app.state.settings)
