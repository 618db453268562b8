"""A World's web server, on a free loopback port and in a thread of this process."""

import http.client
import json
import threading
from contextlib import ExitStack, closing
from typing import Any, NamedTuple
from unittest import mock

from supervisor.host.home import Home
from supervisor.web import control, server
from supervisor.web.settings import Settings
from tests.support.world import PATIENCE, until


class Reply(NamedTuple):
    status: int
    headers: Any
    text: str

    @property
    def json(self):
        return json.loads(self.text)


class Served(ExitStack):
    """Use it in a `with`. Unless `wakes`, it starts no supervisor, and `woken` is a mock that counts the attempts."""

    def __init__(self, world, *, wakes=False, **settings):
        super().__init__()
        self.world = world
        self.settings = Settings(Home(world.state), **settings)
        self.settings.home.create()
        self.enter_context(mock.patch("supervisor.seats.environment.inherited", world.env.copy))
        self.woken = None if wakes else self.enter_context(mock.patch("supervisor.host.daemon.start"))
        listener = self.enter_context(server.listen("127.0.0.1", 0))
        self.url = server.url_of(listener)
        self.port = listener.getsockname()[1]
        self.token = self.settings.token()
        running = server.Server(self.settings)
        thread = threading.Thread(target=running.run, args=([listener],), daemon=True)
        thread.start()
        self.callback(thread.join)
        self.callback(setattr, running, "should_exit", True)
        until(lambda: running.started)

    def link(self):
        """Signs one browser in, and leads to /."""
        return f"{self.url}/sign-in?code={self.world.look(control.new_code)}"

    def open(self, method, path, body=None, headers=None, token=True):
        """The connection, with the request sent. A dict or a list goes as JSON."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        sent = {"Authorization": f"Bearer {self.token}"} if token else {}
        if isinstance(body, dict | list):
            body = json.dumps(body)
            sent = sent | {"Content-Type": "application/json"}
        connection.request(method, path.removeprefix(self.url), body, sent | (headers or {}))
        return connection

    def request(self, method, path, body=None, **how):
        with closing(self.open(method, path, body, **how)) as connection, connection.getresponse() as response:
            return Reply(response.status, response.headers, response.read().decode(errors="replace"))

    def get(self, path, **how):
        return self.request("GET", path, **how)

    def post(self, path, body=None, **how):
        return self.request("POST", path, body, **how)
