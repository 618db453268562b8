"""Telling the supervisor what happens, through the seat's hook script, in the events that other CLIs' hooks have."""

import json
import os
import subprocess

from supervisor.runtimes.acp.pane.calls import Call
from supervisor.runtimes.acp.plan import PanePlan


class Reporter:
    def __init__(self, plan: PanePlan) -> None:
        self.plan = plan

    def report(self, event: str, argument: str = "", /, **fields: object) -> str:
        """Run the hook, and return what it prints. See `seats.hooks.SCRIPT` for the arguments."""
        result = _run(f"{self.plan.hook} {argument}", {"hook_event_name": event, **fields})
        return result.stdout.strip()

    def objection(self, call: Call) -> str:
        """Return the guard's reason to refuse a call, if it has one."""
        if not self.plan.guard:
            return ""
        kind = "execute" if call.command else call.kind
        arguments = {"command": call.command, "paths": call.paths}
        result = _run(self.plan.guard, {"tool_name": f"acp:{kind}", "tool_input": arguments, "cwd": os.getcwd()})
        if result.returncode:
            return result.stderr.strip() or "The guard did not answer."
        return ""


def _run(command: str, event: object) -> "subprocess.CompletedProcess[str]":
    # It blocks, which keeps the reports in the order of what they report.
    return subprocess.run(
        command, shell=True, input=json.dumps(event), capture_output=True, encoding="utf-8", errors="replace"
    )
