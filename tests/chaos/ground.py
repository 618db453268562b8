"""Where a chaos run takes place: a team whose repository and state are on a small disk of their own."""

import json
import os
import subprocess
import sys
from pathlib import Path
from types import MappingProxyType

import yaml

from tests.chaos import project
from tests.support.world import World

DISK = "300m"
AGENT = Path(__file__).with_name("agent.py")
ACP_AGENT = Path(__file__).with_name("acp_seat.py")
MODELS = ["small", "large"]


def members(seats):
    """A third of the seats review, and a quarter of each kind speak ACP. Builders move up a list of models."""
    reviewers = max(2, seats // 3)
    for kind, role, family, count in (
        ("builder", "implementer", "north", seats - reviewers),
        ("reviewer", "reviewer", "south", reviewers),
    ):
        shared = {"role": role, "family": family, "model": MODELS if kind == "builder" else MODELS[0]}
        over_acp = max(1, count // 4)
        yield shared | {"id": kind, "count": count - over_acp, "runtime": "chaos"}
        yield shared | {"id": f"acp-{kind}", "count": over_acp, "runtime": "acp", "guard": "off"}


class Ground(World):
    # Hours of trouble are packed into minutes, and so are the limits.
    SUPERVISE = MappingProxyType({"stuck_after": "8s", "max_restarts": 5, "restart_window": "30s"})

    def __init__(self, stack, seats, own_disk, **machine):
        """The witnesses' logs are kept off that disk, so that they go on when it is full."""
        super().__init__(**machine)
        stack.callback(self.close)
        self.logs = self.root / "logs"
        self.disk = self.root / "disk"
        self.own_disk = own_disk
        (self.logs / "flakes").mkdir(parents=True)
        (self.logs / "checks").touch()
        self.disk.mkdir()
        if own_disk:
            subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={DISK}", "tmpfs", self.disk], check=True)
        (self.disk / "tmp").mkdir()
        self.state = self.disk / "state"
        self.env |= {"RIG_HOME": str(self.state), "TMPDIR": str(self.disk / "tmp")}
        project.equip(self)
        self.repo = project.make(self)
        self.trunk_repo = self.checkout = self.repo
        self.hosts = {"one": self}
        self.settings = {}
        self.members = list(members(seats))
        self.seats = [f"dev-{one['id']}-{n + 1}@shop" for one in self.members for n in range(one["count"])]
        for seat in self.seats:
            os.mkfifo(self.logs / f"{seat}.orders")

    def start(self):
        command = [sys.executable, "-BIS", str(AGENT), str(self.logs), "{{ model }}"]
        screen = {"ready": r"^ask:\s*$", "working": "^thinking for", "needs_input": r"Proceed\?"}
        runtime = {"command": command, "resume": [*command, "{{ conversation }}"], "quit": "bye", "hooks": True}
        acp = {"command": [sys.executable, str(ACP_AGENT), str(self.logs), "choices"]}
        team = {
            **project.checks(self),
            **self.settings,
            "worktree": {"setup": "none"},
            "supervise": dict(self.SUPERVISE),
            "runtimes": {"chaos": runtime | {"screen": screen}},
            "pods": [{"id": "dev", "members": [one | acp if one["runtime"] == "acp" else one for one in self.members]}],
        }
        path = self.root / "team.yaml"
        path.write_text(yaml.safe_dump(team))
        self.rig("up", path)

    def publish(self):
        """On one machine, the user's commit is on the trunk already."""
        return True

    def repositories(self):
        """All those in which an agent's work can be kept."""
        clones = [clone for host in self.hosts.values() for clone in host.state.glob("clones/*")]
        return list(dict.fromkeys([self.trunk_repo, self.repo, *clones]))

    def told(self, seat="*"):
        """The agents' own logs, as far as whole lines have been written."""
        lines = (line for path in self.logs.glob(f"{seat}.log") for line in path.read_text().split("\n")[:-1])
        return sorted(map(json.loads, lines), key=lambda entry: entry["at"])

    def close(self):
        if self.own_disk:
            subprocess.run(["umount", "--lazy", self.disk], check=False)
        super().close()
