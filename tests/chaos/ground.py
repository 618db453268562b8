"""Where a chaos run takes place: a team whose repository and state are on a small disk of their own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import yaml

from tests.support.world import World

DISK = "300m"
# With no log of its own it could not be told what passed. Each file in flakes/ makes one run fail.
CHECK = """\
result=pass
if [ -n "$(ls rows/*/broken 2>/dev/null)" ] || [ "$(ls rows/*/clash 2>/dev/null | wc -l)" -gt 1 ]; then
    result=fail
elif flake=$(ls "$1/flakes" | head -1) && [ -n "$flake" ] && rm "$1/flakes/$flake"; then
    result=flake
fi
sleep 0.3
echo "$(git rev-parse 'HEAD^{tree}') $result" >>"$1/checks"
echo $result
[ $result = pass ]
"""


class Ground(World):
    def __init__(self, seats, own_disk):
        """The witnesses' logs are kept off that disk, so that they go on when it is full."""
        super().__init__()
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
        self.repo = self.make_repo("disk/shop", {"shared": "start\n", "check.sh": CHECK})
        self.counts = {"builder": seats - (reviewers := max(2, seats // 3)), "reviewer": reviewers}
        self.seats = [f"dev-{kind}-{n + 1}@shop" for kind, count in self.counts.items() for n in range(count)]
        for seat in self.seats:
            os.mkfifo(self.logs / f"{seat}.orders")

    def start(self):
        command = [sys.executable, "-BIS", str(Path(__file__).with_name("agent.py")), str(self.logs)]
        screen = {"ready": r"^ask:\s*$", "working": "^thinking for", "needs_input": r"Proceed\?"}
        runtime = {"command": command, "resume": [*command, "{{ conversation }}"], "quit": "bye", "hooks": True}
        members = [
            {"id": kind, "count": self.counts[kind], "role": role, "family": family, "runtime": "chaos"}
            for kind, role, family in (("builder", "implementer", "north"), ("reviewer", "reviewer", "south"))
        ]
        team = {
            "check": f"sh check.sh {self.logs}",
            # Hours of trouble are packed into minutes, and so are the limits.
            "supervise": {"stuck_after": "8s", "max_restarts": 5, "restart_window": "30s"},
            "runtimes": {"chaos": runtime | {"screen": screen}},
            "pods": [{"id": "dev", "members": members}],
        }
        path = self.root / "team.yaml"
        path.write_text(yaml.safe_dump(team))
        self.rig("up", path)

    def told(self, seat="*"):
        """The agents' own logs, as far as whole lines have been written."""
        lines = (line for path in self.logs.glob(f"{seat}.log") for line in path.read_text().split("\n")[:-1])
        return sorted(map(json.loads, lines), key=lambda entry: entry["at"])

    def close(self):
        if self.own_disk:
            subprocess.run(["umount", "--lazy", self.disk], check=False)
        super().close()
