"""Machines in network namespaces, joined by a bridge in one more. The real machine's network is left as it is."""

import json
import os
import shutil
import subprocess
from contextlib import ExitStack, closing, suppress

import psutil
import pytest

from supervisor.host.home import Home
from supervisor.opening import open_context
from supervisor.session import Session
from tests.support.world import World, running, until

HUB = "hub"


def ip(*words):
    done = subprocess.run(["ip", *words], capture_output=True, text=True)
    assert done.returncode == 0, f"ip {words}: {done.stderr}"


class Network(ExitStack):
    def __init__(self, *names):
        super().__init__()
        self.prefix = f"rig-{os.urandom(4).hex()}-"
        self.names = [HUB, *names]

    def __enter__(self):
        if os.geteuid() or not all(map(shutil.which, ("ip", "nsenter", "unshare"))):
            pytest.skip("network namespaces need root, iproute2 and util-linux")
        if subprocess.run(["unshare", "--net", "--mount", "true"], capture_output=True).returncode:
            pytest.skip("this machine allows no network namespaces")
        with ExitStack() as made:
            for name in self.names:
                ip("netns", "add", self.prefix + name)
                made.callback(ip, "netns", "delete", self.prefix + name)
                self.wire(name)
            self.push(made.pop_all())
        return self

    def wire(self, name):
        card = ["link", "add", "name", "lan", "address", self.hardware(name), "type"]
        if name == HUB:
            self.ip(name, *card, "bridge")
        else:
            self.ip(name, *card, "veth", "peer", "name", f"to-{name}", "netns", self.prefix + HUB)
            self.mend(name)
        self.ip(name, "address", "add", f"{self.address(name)}/24", "dev", "lan")
        for device in ("lo", "lan"):
            self.ip(name, "link", "set", device, "up")
        # Or an unanswered ARP request would tell a machine that it has been cut off.
        for other in set(self.names) - {name}:
            self.ip(name, "neighbour", "add", self.address(other), "lladdr", self.hardware(other), "dev", "lan")

    def ip(self, name, *words):
        ip("-n", self.prefix + name, *words)

    def address(self, name):
        return f"192.0.2.{self.names.index(name) + 1}"

    def hardware(self, name):
        return f"02:00:00:00:00:{self.names.index(name) + 1:02x}"

    def enter(self, name):
        return [shutil.which("nsenter"), f"--net=/var/run/netns/{self.prefix}{name}"]

    def cut(self, name):
        """Its link stays up, and its packets go nowhere."""
        self.ip(HUB, "link", "set", f"to-{name}", "nomaster")

    def mend(self, name):
        self.ip(HUB, "link", "set", f"to-{name}", "master", "lan", "up")


class Machine(World):
    """A world whose processes all run in a namespace. The test itself looks at the store through its socket."""

    def __init__(self, enter, nearby):
        self.enter = enter
        self.nearby = nearby
        super().__init__()

    def run(self, *words, **how):
        return super().run(*self.enter, *words, **how)

    def spawn(self, *args):
        return Background(self, *args)

    def look(self, operation, *args, **options):
        with open_context(Home(self.root / "onlooker", self.nearby)) as context:
            return json.loads(json.dumps(operation(Session(context, None, actor="human"), *args, **options)))

    def lose_power(self):
        """All are stopped first, so that none sees another die and acts on it."""
        stopped = set()
        while moving := set(self.processes()) - stopped:
            for process in moving:
                with suppress(psutil.NoSuchProcess):
                    process.suspend()
            stopped |= moving
        for process in stopped:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        until(lambda: not any(running(process.pid) for process in stopped))


class Background(closing):
    """A `rig` command that is left running, and what it has printed so far."""

    def __init__(self, machine, *args):
        super().__init__(self)
        self.out, self.err = (machine.root / f"{os.urandom(4).hex()}.{name}" for name in ("out", "err"))
        words = [*machine.enter, machine.rig_program, *map(str, args)]
        with self.out.open("w") as out, self.err.open("w") as err:
            self.process = subprocess.Popen(
                words, cwd=machine.repo, env=machine.env, stdout=out, stderr=err, start_new_session=True
            )

    def lines(self):
        return self.out.read_text().split("\n")[:-1]

    def notes(self):
        return self.err.read_text().splitlines()

    def close(self):
        self.process.kill()
        self.process.wait()
