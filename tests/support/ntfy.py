"""The real ntfy server on loopback, and a phone that is subscribed to it."""

import base64
import json
import os
import socket
import subprocess
import urllib.request
from contextlib import suppress

import pytest

from tests.support.world import ROOT, until

PROGRAM = ROOT / ".venv/servers/bin/ntfy"
TOPIC = "shop-news"
PASSWORD = "p@ss w0rd/of-ann"


class Ntfy:
    def __init__(self, world, *, locked=False):
        if not PROGRAM.exists() and not os.environ.get("CI"):
            pytest.skip("ntfy is not installed; run scripts/test")
        self.world = world
        self.folder = world.root / "ntfy"
        self.folder.mkdir()
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.host = f"127.0.0.1:{probe.getsockname()[1]}"
        self.url = f"http://{self.host}"
        self.address = f"ntfy://{self.host}/{TOPIC}"
        self.env = world.env | {
            "NTFY_CONFIG_FILE": str(self.folder / "server.yml"),
            "NTFY_LISTEN_HTTP": self.host,
            "NTFY_CACHE_FILE": str(self.folder / "cache.db"),
            "NTFY_VISITOR_REQUEST_LIMIT_EXEMPT_HOSTS": "127.0.0.1",
        }
        (self.folder / "server.yml").write_text("log-level: error\n")
        self.login = {}
        if locked:
            self.env |= {"NTFY_AUTH_FILE": str(self.folder / "users.db"), "NTFY_AUTH_DEFAULT_ACCESS": "deny-all"}
            self.login = {"Authorization": "Basic " + base64.b64encode(f"ann:{PASSWORD}".encode()).decode()}
        self.start()
        if locked:
            self.manage("user", "add", "ann")
            self.manage("access", "ann", TOPIC, "read-write")

    def manage(self, *words):
        done = self.world.run(PROGRAM, *words, env=self.env | {"NTFY_PASSWORD": PASSWORD})
        return done.stdout + done.stderr

    def start(self):
        self.process = subprocess.Popen([PROGRAM, "serve"], env=self.env, stdin=subprocess.DEVNULL)
        until(self.is_up)

    def is_up(self):
        assert self.process.poll() is None
        with suppress(OSError):
            return self.request(f"{self.url}/v1/health")
        return False

    def close(self):
        self.process.kill()
        self.process.wait()

    def request(self, url, body=None, headers=None, method=None):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(urllib.request.Request(url, body and body.encode(), headers or {}, method=method)) as reply:
            return reply.read().decode()

    def messages(self):
        lines = self.request(f"{self.url}/{TOPIC}/json?poll=1", headers=self.login).splitlines()
        return [json.loads(line) for line in lines]

    def texts(self):
        return [message["message"] for message in self.messages()]

    def buttons(self):
        """The latest button with each label."""
        return {action["label"]: action for message in self.messages() for action in message.get("actions", [])}

    def tap(self, button):
        """Do as the app does: make the button's request, and add nothing to it."""
        assert (button["action"], button["url"].startswith(f"{self.url}/")) == ("http", True)
        self.request(button["url"], button.get("body"), button.get("headers"), button.get("method", "POST"))
