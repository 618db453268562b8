"""The tools that look at the team, and that add and end a seat."""

import time

from supervisor import runtimes
from supervisor.client.waiting import READY
from supervisor.mcp.stages import WithNotes
from supervisor.mcp.tool import Number, OnRig, ToolCall, Waiting, about
from supervisor.model.errors import RigError
from supervisor.ops import rigs, roster, seats, spawning, summary, usage
from supervisor.rules.budget import looking_back
from supervisor.views.model_usage import ModelUsageView
from supervisor.views.rigs import RigView
from supervisor.views.seats import ScreenView, SeatView
from supervisor.views.spawning import EndedSeatView, ReadySeatView
from supervisor.views.summary.gathering import SummaryView


class Summary(OnRig):
    """Say what needs the user, what has landed, which seats are in trouble and what it has cost."""

    effect = "reads"
    since: str = about("How far back to look, like 2h, 7d or today.", "24h")

    def run(self, tool_call: ToolCall) -> list[SummaryView]:
        return tool_call.call(summary.summary, self.rig, self.since, brief=True)


class Usage(OnRig):
    """Give each runtime and model's first-pass rate, rounds, time and cost. This is `rig usage --by model`."""

    effect = "reads"
    since: str | None = about("How far back to look, like 2h, 7d or today. Default: all time.")

    def run(self, tool_call: ToolCall) -> list[ModelUsageView]:
        return tool_call.call(usage.models, self.rig, looking_back(self.since, time.time()) if self.since else 0)


class Ps(OnRig):
    """List the rigs, each with its repository, its state and counts of its seats, rows and asks."""

    effect = "reads"

    def run(self, tool_call: ToolCall) -> list[RigView]:
        return tool_call.call(rigs.ps, self.rig)


class Seats(OnRig):
    """List the seats, each with its role, its state and the reason for it, and its row. This is `rig ps --nodes`."""

    effect = "reads"

    def run(self, tool_call: ToolCall) -> list[SeatView]:
        return tool_call.call(seats.nodes, self.rig)


class Capture(OnRig):
    """Read what is on a seat's screen."""

    effect = "reads"
    seat: str

    def run(self, tool_call: ToolCall) -> ScreenView:
        return tool_call.call(seats.capture, self.seat, self.rig)


class Spawn(Waiting):
    """Start one more agent in a worktree of its own, with or without a team. It stays until `end`."""

    runtime: str = about(
        f"The agent CLI: {', '.join(sorted([*runtimes.AGENTS, *runtimes.OVER_ACP]))}, or one of the team's own.", ...
    )
    name: str = about("A short name. The seat is solo-NAME.", ...)
    prompt: str | None = about("Its first message.")
    row: Number | None = about("A row to give it.")
    role: str | None = about("Default: that of the row's stage, or implementer.")
    model: str | None = about("Its model. Default: the team's for that runtime, or the CLI's.")
    effort: str | None = about("Such as low or high.")
    trust: bool = about("Mark the repository as trusted, for a CLI that requires it. Only if the user says so.", False)
    wait: bool = about("Wait until it has answered the prompt and finished with the row.", False)

    def run(self, tool_call: ToolCall) -> ReadySeatView:
        spawned = tool_call.call(
            spawning.spawn,
            self.runtime,
            self.name,
            self.role,
            self.row,
            self.prompt,
            {},
            self.rig,
            self.trust,
            self.model,
            self.effort,
        )
        for entry in tool_call.seats_settled(spawned["rig"], spawned["name"]):
            node = entry["seat"]
            if node["state"] not in READY:
                raise RigError(f"{node['name']} did not start: {node['reason']}\nLook: rig capture {node['name']}")
        answer = tool_call.finished(spawned) if self.wait else None
        return {**tool_call.call(seats.status, spawned["name"]), "answer": answer}


class End(Waiting, WithNotes):
    """Submit a seat's commits for review, and remove the seat."""

    effect = "destroys"
    seat: str
    summary: str | None = about("What it changed, for the reviewer.")

    def run(self, tool_call: ToolCall) -> EndedSeatView:
        ended = tool_call.call(spawning.end, self.seat, self.rig, self.summary, self.notes())
        tool_call.seats_settled(ended["rig"], ended["name"])
        kept = tool_call.call(roster.kept, ended["name"], ended["cursor"])
        return {"name": ended["name"], "row": ended["row"], "kept": kept}
