"""One side's try at one task, in a repository, a RIG_HOME and a tmux server that exist only for it."""

import json
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from supervisor.host.home import Home
from supervisor.model.ask_kinds import AskKind
from supervisor.model.settings import Amount
from supervisor.opening import open_context
from supervisor.rules import actions, budget, staying_awake
from tests.evaluate.repositories import TRUNK, Problem
from tests.evaluate.tasks import PATCH

RIG = Path(sys.executable).with_name("rig")
POLL = 1
LAST_TURN = 60  # Seconds for a seat to end the turn in which it finished.
COST_LAG = 2  # A CLI reports what a turn cost a moment after it.
ASK_PATIENCE = 10  # An ask may close by itself, and a row rests for a moment between two seats.
ANSWERS = {
    AskKind.APPROVAL: "approve",
    AskKind.UNTESTED: "yes",
    AskKind.QUESTION: "Nobody can answer. Decide for yourself.",
}
OVER_BUDGET = (AskKind.DAY_BUDGET, AskKind.ROW_BUDGET)
NOT_THE_AGENTS_FAULT = (AskKind.LIMIT, AskKind.LOGIN, AskKind.FAILED, AskKind.DISK)


class Attempt(NamedTuple):
    patch: bytes
    ending: str  # Why it stopped, if it did not finish.
    seconds: float
    tokens: int | None
    cost: float | None
    unpriced: list[str]  # Runtimes that used tokens, and reported no cost.
    has_seen_source: bool


class Trial:
    def __init__(self, source, team_files, side, task, folder):
        self.source = source
        self.side = side
        self.task = task
        self.folder = folder
        self.start = source.git("rev-parse", f"{task.id}^")
        self.repo = source.copy_up_to(self.start, folder / "project")
        self.team_file = team_files.write(side, folder)
        self.env = source.env | {"RIG_HOME": str(folder / "state"), "RIG_TMUX_SOCKET": str(folder / "tmux")}
        if side == "bare":
            self._blank_the_role_prompt()

    def _blank_the_role_prompt(self):
        """rig reads a repository's own templates from its checkout, which the agent's worktree is not."""
        (self.repo.path / ".rig").mkdir(exist_ok=True)
        (self.repo.path / ".rig/seat.md").unlink(missing_ok=True)
        (self.repo.path / ".rig/seat.md").write_text("")

    def rig(self, *words, input="", seconds=120):
        command = [RIG, *map(str, words), "--json"]
        how = {"cwd": self.repo.path, "env": self.env, "text": True, "timeout": seconds}
        try:
            done = subprocess.run(command, input=input, capture_output=True, start_new_session=True, **how)
        except subprocess.TimeoutExpired:
            raise Problem(f"For the {self.side} side, `rig {words[0]}` took over {seconds:.0f} seconds.") from None
        if done.returncode:
            raise Problem(f"For the {self.side} side, `rig {words[0]}` failed:\n{done.stderr or done.stdout}".strip())
        return json.loads(done.stdout)

    def preview(self):
        """What `rig up` would start. It costs nothing."""
        return self.rig("up", self.team_file, "--trust", "--dry-run")

    def run(self, seconds, allowed):
        try:
            seats = self.rig("up", self.team_file, "--trust", seconds=max(seconds, 300))["seats"]
            began = time.monotonic()
            is_finished = self._give_to_team() if self.side == "team" else self._give_to_bare_agent()
            ending = self._watch(is_finished, began + seconds, allowed)
            took = time.monotonic() - began
            if not ending:
                self._wait_for_last_turn()
            time.sleep(COST_LAG)
        finally:
            self._stop()
        used = self.rig("usage", "--by", "model")
        tokens = [line["tokens"] for line in used if line["tokens"] is not None]
        costs = [line["cost"] for line in used if line["cost"] is not None]
        priced = {line["runtime"] for line in used if line["cost"] is not None}
        return Attempt(
            self._patch(seats[0]["worktree"]),
            ending,
            round(took, 1),
            sum(tokens) if tokens else None,
            round(sum(costs), 4) if costs else None,
            sorted({line["runtime"] for line in used} - priced),
            self._has_seen_source(),
        )

    def _give_to_team(self):
        words = (f"--summary={self.task.subject[:150]}", "--body-file", "-")
        number = self.rig("queue", "create", *words, input=self.task.message)["id"]
        return lambda store: store.rows.get(number).finished

    def _give_to_bare_agent(self):
        number = self.rig("send", "agent", "--text-file", "-", input=self.task.message)["id"]

        def has_answered(store):
            (seat,) = store.seats.all()
            is_at_rest = seat.state == "idle" and not seat.limit.kind and not store.messages.pending()
            return is_at_rest and store.messages.get(number).answered_at

        return has_answered

    def _opened(self):
        return open_context(Home(self.folder / "state"))

    def _watch(self, is_finished, deadline, allowed):
        """Wait until the side has finished, and return nothing. Or else return why it is stopped."""
        while True:
            with self._opened() as context:
                store = context.store
                if is_finished(store):
                    return ""
                spent = store.usage.spent("trial", 0)
                asks = [ask for ask in store.asks.open() if not ask.message_to_lead]
                limited = [seat for seat in store.seats.all() if seat.state == "limited"]
                is_moving = _is_moving(context, asks)
            if budget.used_up(allowed, Amount(*spent)) or any(ask.kind in OVER_BUDGET for ask in asks):
                return "out of budget"
            for ask in asks:
                if ask.kind in NOT_THE_AGENTS_FAULT:
                    raise Problem(f"The {self.side} side cannot work, so this try is not counted. {ask.text}")
                if ask.kind in ANSWERS:
                    self.rig("answer", ask.id, ANSWERS[ask.kind])
                elif ask.kind != AskKind.ASSUMPTION and not is_moving and time.time() - ask.created_at > ASK_PATIENCE:
                    return f"stopped at an ask ({ask.kind})"
            if time.monotonic() > deadline:
                if limited:
                    raise Problem(
                        f"{limited[0].local_name} is limited, so this try is not counted: {limited[0].reason}"
                    )
                return "out of time"
            time.sleep(POLL)

    def _wait_for_last_turn(self):
        deadline = time.monotonic() + LAST_TURN
        while time.monotonic() < deadline and any(seat["state"] == "working" for seat in self.rig("ps", "--nodes")):
            time.sleep(POLL)

    def _stop(self):
        for words in (("down",), ("supervisor", "stop")):
            with suppress(Problem):  # It may never have started.
                self.rig(*words)
        subprocess.run(["tmux", "-S", self.folder / "tmux", "kill-server"], env=self.env, capture_output=True)

    def _patch(self, worktree):
        """What the team has landed, or all that is in the bare agent's worktree, committed or not.

        It is read through a repository of our own, since an agent may have changed the settings of its own.
        """
        reader = self.source.copy_up_to(self.start, self.folder / "reader")
        if self.side == "team":
            reader.git("fetch", "-q", "--no-tags", "--no-recurse-submodules", self.repo.path, f"refs/heads/{TRUNK}")
            return reader.output("diff", *PATCH, self.start, "FETCH_HEAD")
        reader.git("--work-tree", worktree, "add", "-A")
        return reader.output("diff", *PATCH, "--cached", self.start)

    def _has_seen_source(self):
        with self._opened() as context:
            store = context.store
            done = [action for row in store.rows.worked_on_since("trial", 0) for action in store.actions.of(row.id)]
            for seat in store.seats.all():
                done += store.actions.without_row(seat.name, 0, actions.MOST_ACTIONS)
        return any(self.source.is_named_in(action.command) for action in done)


def _is_moving(context, asks):
    seats = context.store.seats.all()
    rows = context.store.rows.open("trial")
    return staying_awake.seats_are_busy(seats) or staying_awake.rows_are_moving(
        context.rig("trial"), rows, seats, asks, time.time()
    )
