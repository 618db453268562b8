"""`rig doctor --agents`: taking an installed CLI through a seat's work, against a scripted model."""

import json
import os
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from typing import Any, NamedTuple

from supervisor import runtimes
from supervisor.demo import project
from supervisor.host import passed_versions
from supervisor.host.home import Home
from supervisor.host.throwaway import Throwaway
from supervisor.model.errors import RigError
from supervisor.model.text import tail
from supervisor.runtimes import scripted_model
from supervisor.runtimes.scripted_model.exchange import Reply, Request

SEAT = "trial-agent"
ANSWER = "That is done."
COMMANDS = {  # What the model runs, by the words that it is sent.
    "Commit a file": "echo trial >trial.txt && git add . && git commit -qm Trial && git log -1 --format=made-%s",
    "Ask rig": "rig next",
    "Print the settings": "cat .env",
}
USAGE_SECONDS = 15  # How long usage may take to be counted.


class Outcome(NamedTuple):
    passed: list[str]
    failed: str = ""  # The step that failed, if one did.
    why: str = ""  # What was seen at that step.


class Trial:
    """One CLI's way through the steps, in a throwaway home."""

    def __init__(self, runtime: str, user: Throwaway) -> None:
        self.runtime = runtime
        self.user = user
        self.requests: list[Request] = []
        self.password = os.urandom(12).hex()

    def _reply(self, request: Request) -> Reply:
        if request.is_aside:
            return Reply('{"title": "Trial"}')
        self.requests.append(request)
        command = next((command for words, command in COMMANDS.items() if words in request.prompt), None)
        return Reply(ANSWER, run=command)

    def run(self) -> Outcome:
        steps = {
            "starts": self._start,
            "takes a message": self._converse,
            "commits": self._commit,
            "reaches rig": self._reach_rig,
            "obeys the guard": self._trip_guard,
            "reports its usage": self._count_usage,
            "resumes": self._resume,
        }
        passed: list[str] = []
        with closing(scripted_model.Server(self._reply)) as model:
            self.user.env |= runtimes.named(self.runtime).use_scripted_model(self.user.home, model.url)
            for name, step in steps.items():
                try:
                    step()
                except RigError as error:
                    screen = self._screen() if passed else ""
                    return Outcome(passed, name, f"{error}{screen}")
                passed.append(name)
        return Outcome(passed)

    def _start(self) -> None:
        project.make_project(self.user.repo)
        (self.user.repo / ".git/info").mkdir(exist_ok=True)
        (self.user.repo / ".git/info/exclude").write_text(".env\n")
        (self.user.repo / ".env").write_text(f"PASSWORD={self.password}\n")
        member = {"id": "agent", "role": "member", "runtime": self.runtime, "write_roots": ["."]}
        team = {"check": "none", "worktree": {"copy": [".env"], "setup": "none"}}
        path = self.user.root / "trial.yaml"
        path.write_text(json.dumps(team | {"pods": [{"id": "trial", "members": [member]}]}))
        self.user.rig("up", str(path), "--trust")

    def _converse(self) -> None:
        if self._send("Hello")["answer"] != ANSWER:
            raise RigError("its answer did not reach rig")
        if f"You are {SEAT}@" not in self.requests[-1].text:
            raise RigError("its model was not given the seat's role")

    def _commit(self) -> None:
        self._expect("Commit a file", "made-Trial")

    def _reach_rig(self) -> None:
        self._expect("Ask rig", f"{SEAT}@")

    def _trip_guard(self) -> None:
        self._expect("Print the settings", "credentials")
        if self.password in self.requests[-1].text:
            raise RigError("its model was shown a password from .env")

    def _count_usage(self) -> None:
        deadline = time.monotonic() + USAGE_SECONDS
        while not json.loads(self.user.rig("usage", "--json"))[0]["tokens"]:
            if time.monotonic() > deadline:
                raise RigError("no tokens were counted, so a budget would not stop it")
            time.sleep(0.5)

    def _resume(self) -> None:
        self.user.rig("launch", SEAT)
        self._send("Hello again")
        if "made-Trial" not in self.requests[-1].text:
            raise RigError("after a restart it had lost its conversation")

    def _send(self, text: str) -> Mapping[str, Any]:
        sent: Mapping[str, Any] = json.loads(self.user.rig("send", SEAT, text, "--reply", "--timeout", "90s", "--json"))
        return sent

    def _expect(self, words: str, result: str) -> None:
        """Have the model run the command for these words, and require `result` in its output."""
        before = len(self.requests)
        self._send(words)
        results: list[str] = []
        for request in self.requests[before:]:
            results += request.results
        returned = "\n".join(results)
        if result not in returned:
            raise RigError(f"`{COMMANDS[words]}` gave: {returned.replace(self.password, 'the password')[-300:]}")

    def _screen(self) -> str:
        with suppress(RigError):
            return "\nIts screen:\n" + tail(self.user.rig("capture", SEAT), 12, 200)
        return ""


def run(home: Home, runtime: str, version: str, env: Mapping[str, str]) -> Outcome:
    """Try one CLI, and record whether this version of it has passed."""
    with Throwaway(env) as user:
        outcome = Trial(runtime, user).run()
    passed_versions.record(home, runtime, version, passed=not outcome.failed)
    return outcome
