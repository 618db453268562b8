"""A user with a rewound clone and a scripted team, who queues real commits and answers as a user would."""

import shlex
from typing import NamedTuple

from supervisor.ops import asks
from supervisor.rules.tally import Tally
from tests.replay import reference
from tests.replay.reference import FAIL, PASS
from tests.support.world import until

STUCK = "stuck"
# The builder merges the commit itself, so that what it hands in has upstream's own commits, side branches and all.
# The reviewer accepts whichever changed tests its brief names, since upstream did.
BODY = """\
```scripted-build
git fetch -q --no-tags --no-recurse-submodules {upstream} {commit}
git merge -q --no-edit {commit}
git submodule update -q --init --recursive
```
```scripted-rework
rig ask 'This commit is not mine to mend.'
```
```scripted-review
rig next | grep '^ACCEPT: ' || true
echo 'QUOTE: Take in {commit:.12}'
```
"""


class Outcome(NamedTuple):
    word: str
    approved: bool = False  # It changed a risky file, or tests less.
    stopped: str = ""  # What the judging of its history said, before that was waived.
    story: str = ""
    tests: Tally | None = None


class Team:
    def __init__(self, world, upstream, start, seconds):
        self.world = world
        self.upstream = upstream
        self.seconds = seconds
        self.approved = False
        self.stopped = ""  # Of the row in hand.
        world.repo = world.root / "project"
        world.git("init", "-qb", "main", world.repo, cwd=world.root)
        upstream.git("branch", "-f", "replay-start", start)
        # A fetch of one branch, so that the clone holds nothing of what is to come.
        world.git("remote", "add", "-t", "replay-start", "origin", upstream.path)
        world.git("fetch", "-q", "origin")
        world.git("reset", "-q", "--hard", start)
        world.git("submodule", "update", "-q", "--init", "--recursive")
        self._settle_in()
        seats = world.json("up", "pair", "--runtime", "scripted", seconds=seconds)["seats"]
        self.builder = next(seat["name"] for seat in seats if "builder" in seat["name"])

    def _settle_in(self):
        """The user's own checkout is set up and its environment activated, so that there is something to leak."""
        world = self.world
        setup, _ = reference.commands(world, world.repo)
        reference.shell(setup or "true", world.repo, world.env)
        venv = world.repo / ".venv"
        if venv.exists():
            world.env = world.env | {"VIRTUAL_ENV": str(venv), "PATH": f"{venv}/bin:{world.env['PATH']}"}

    def tree(self):
        return self.world.git("rev-parse", "main^{tree}")

    def merge_by_hand(self, commit):
        self.world.git("fetch", "-q", "--no-tags", self.upstream.path, commit)
        self.world.git("merge", "-q", "--no-edit", commit)

    def feed(self, commit):
        """Queue a commit, and wait for rig's verdict. A row that does not land is cancelled."""
        body = BODY.format(upstream=shlex.quote(str(self.upstream.path)), commit=commit)
        number = self.world.create(f"Take in {commit[:12]}", "--body", body)
        self.approved = False
        self.stopped = ""
        story = ""
        try:
            word = until(lambda: self._attend(number), self.seconds)
        except AssertionError as error:
            word = STUCK
            story = f"{error}\n{self.world.story()}"
        if word != PASS:
            story = story or "\n".join(proof["summary"] for proof in self._failures(number))
            self.world.rig("queue", "cancel", number)
        checks = self._checks(number)
        tests = Tally(**checks[-1]["tests"]) if checks and checks[-1]["tests"] else None
        return Outcome(word, self.approved, self.stopped, story, tests)

    def _checks(self, number):
        """The runs that judge the row as it is. Others mix its files with the trunk's, and may rightly fail."""
        runs = [event["data"] for event in self.world.events("trunk.checked")]
        return [run for run in runs if number in run["rows"] and run["purpose"] in ("hand_in", "landing")]

    def _attend(self, number):
        """Do what rig needs of the user. Returns the verdict, once there is one."""
        row = self.world.row(number)
        checks = self._checks(number)
        if row["state"] == "done":
            return PASS if checks and checks[-1]["passed"] else "landed unchecked"
        if checks and not checks[-1]["passed"] and (row["stage"] == "build" or row["state"] == "blocked"):
            return FAIL
        for ask in self.world.look(asks.list_asks, None, False)["items"]:
            if ask["kind"] == "approval":
                self.world.rig("answer", ask["id"], "approve")
                self.approved = True
        if row["stage"] == "build" and row["owner"] and not self.stopped:
            self._waive_refusal(number)
        return None

    def _waive_refusal(self, number):
        """A refusal of `rig done` is told only to the agent, so it is read off its screen."""
        screen = self.world.tmux("capture-pane", "-pJ", "-S", "-60", "-t", f"={self.builder}:")
        said, waiver, _ = screen.rpartition(f"rig gate {number} --override history")
        if waiver:
            self.stopped = said.rpartition("● ")[2].strip() + " ..."
            self.world.rig("gate", number, "--override", "history", "--reason", "It is upstream's own commit")
            self.world.rig("send", self.builder, "It is waived. Hand it in again.")

    def _failures(self, number):
        return [proof for proof in self.world.json("proof", "list", number) if proof["verdict"] == "fail"]
