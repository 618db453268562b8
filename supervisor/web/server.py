"""The server's process."""

import errno
import ipaddress
import os
import socket
from collections.abc import Callable

import uvicorn

from supervisor.host import daemon, wakeup
from supervisor.host.web import Running
from supervisor.model.errors import RigError
from supervisor.web.app import make
from supervisor.web.background import Upkeep
from supervisor.web.settings import Settings

GRACE = 10


class Server(uvicorn.Server):
    def __init__(self, settings: Settings) -> None:
        # No access log: a sign-in link is in its URL.
        config = uvicorn.Config(
            make(settings),
            access_log=False,
            log_level="warning",
            lifespan="off",
            ws="none",
            server_header=False,
            timeout_graceful_shutdown=GRACE,
        )
        super().__init__(config)
        self.settings = settings

    def request_exit(self) -> None:
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """End the event streams, which never end by themselves, and then shut down."""
        self.settings.stopping.set()
        wakeup.wake_all(self.settings.home.bells)
        await super().shutdown(sockets)


def listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        number = getattr(error, "errno", None) or 0
        option = "--port" if number in (errno.EADDRINUSE, errno.EACCES) else "--host"
        reason = os.strerror(number) if number > 0 else "there is no such host"
        raise RigError(f"Cannot listen on {host} port {port}: {reason}. Choose another with {option}.") from None


def url_of(listener: socket.socket) -> str:
    """Return the URL by which this machine reaches the server."""
    host, port = listener.getsockname()[:2]
    address = ipaddress.ip_address(host)
    if address.is_unspecified:
        host = "::1" if address.version == 6 else "127.0.0.1"
    return f"http://[{host}]:{port}" if address.version == 6 else f"http://{host}:{port}"


def run(settings: Settings, host: str, port: int, ready: Callable[[], None]) -> None:
    home = settings.home
    if daemon.take(home.web_lock) is None:
        raise RigError("A web server is already running for this RIG_HOME. See: rig web status")
    server = Server(settings)
    settings.token()
    with listen(host, port) as listener:
        Running(
            os.getpid(),
            url_of(listener),
            host,
            listener.getsockname()[1],
            allowed_hosts=list(settings.allowed_hosts),
            webhook=bool(settings.webhook_secret),
            token_from_environment=bool(settings.given_token),
        ).save(home)
        ready()
        port = listener.getsockname()[1]
        upkeep = Upkeep(settings, server.request_exit)
        server.run([listener])
    upkeep.hand_over(host, port)
