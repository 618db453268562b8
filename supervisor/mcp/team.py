"""The tools that look at the team, and that add and end a seat."""

from supervisor.mcp.stages import WithNotes
from supervisor.mcp.talk import follow
from supervisor.mcp.tool import Number, OnRig, Visit, Waiting, about
from supervisor.model.errors import RigError, TimedOut
from supervisor.model.text import duration
from supervisor.ops import rigs, roster, rows, seats, solo, summary
from supervisor.ops.session import Data

READY = ("idle", "working", "asleep", "stuck", "limited")


def settle(visit: Visit, seat: Data) -> list[Data]:
    """Wait until the supervisor has done what was asked of a seat. Returns it, unless it is gone."""
    for _ in visit.changes():
        found = [node for node in visit.call(seats.progress, seat["rig"]) if node["name"] == seat["name"]]
        if not any(node["pending"] for node in found):
            return found
    raise TimedOut(f"The supervisor is still seeing to {seat['name']}; do not ask again. Follow it with: seats")


class Summary(OnRig):
    """Say what needs the user, what has landed, which seats are in trouble and what it has cost."""

    effect = "reads"
    since: str = about("How far back to look, like 2h or 7d.", "24h")

    def run(self, visit: Visit) -> list[Data]:
        return visit.call(summary.summary, self.rig, duration(self.since))


class Ps(OnRig):
    """List the rigs, each with its repository, its state and counts of its seats, rows and asks."""

    effect = "reads"

    def run(self, visit: Visit) -> list[Data]:
        return visit.call(rigs.ps, self.rig)


class Seats(OnRig):
    """List the seats, each with its role, its state and the reason for it, and its row. This is `rig ps --nodes`."""

    effect = "reads"

    def run(self, visit: Visit) -> list[Data]:
        return visit.call(seats.nodes, self.rig)


class Capture(OnRig):
    """Read what is on a seat's screen."""

    effect = "reads"
    seat: str

    def run(self, visit: Visit) -> Data:
        return visit.call(seats.capture, self.seat, self.rig)


class Spawn(Waiting):
    """Start one more agent in a worktree of its own, with or without a team. It stays until `end`."""

    runtime: str = about("The agent CLI: claude, codex, gemini, opencode, pi, or one of the team's own.", ...)
    name: str = about("A short name. The seat is solo-NAME.", ...)
    prompt: str | None = about("Its first message.")
    row: Number | None = about("A row to give it.")
    role: str | None = about("Default: that of the row's stage, or implementer.")
    trust: bool = about("Mark the repository as trusted, for a CLI that requires it. Only if the user says so.", False)
    wait: bool = about("Wait until it has answered the prompt and finished with the row.", False)

    def run(self, visit: Visit) -> Data:
        made = visit.call(
            solo.spawn, self.runtime, self.name, self.role, self.row, self.prompt, {}, self.rig, self.trust
        )
        for node in settle(visit, made):
            if node["state"] not in READY:
                raise RigError(f"{node['name']} did not start: {node['reason']}\nLook: rig capture {node['name']}")
        answer = self.finish(visit, made) if self.wait else None
        return visit.call(seats.status, made["name"]) | {"answer": answer}

    def finish(self, visit: Visit, made: Data) -> str | None:
        """Returns its answer to the prompt."""
        answer = follow(visit, [made["message"]], reply=True)[0]["answer"] if made["message"] else None
        for _ in visit.changes():
            row = made["row"] and visit.call(rows.show, made["row"])
            if not row or row["state"] == "cancelled" or made["name"] not in (row["owner"], row["assignee"]):
                return answer
        raise TimedOut(f"{made['name']} has not finished, and carries on. See: rig queue show {made['row']}")


class End(Waiting, WithNotes):
    """Hand in a seat's commits for review, and remove the seat."""

    effect = "destroys"
    seat: str
    summary: str | None = about("What it changed, for the reviewer.")

    def run(self, visit: Visit) -> Data:
        ended = visit.call(solo.end, self.seat, self.rig, self.summary, self.notes())
        settle(visit, ended)
        kept = visit.call(roster.kept, ended["name"], ended["cursor"])
        return {"name": ended["name"], "row": ended["row"], "kept": kept}
