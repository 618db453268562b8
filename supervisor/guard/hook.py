"""The pre-tool hook: a tool call on standard input, and status 2 with a reason if it is refused."""

import json
import os
import sys
from contextlib import suppress
from typing import NamedTuple

from supervisor.guard import verdicts
from supervisor.guard.policy import Policy

NAMED_CHECKOUT = "named-checkout"
CHECKS = {"command": verdicts.command, "read": verdicts.read, "write": verdicts.write, "patch": verdicts.patch}


class Refusal(NamedTuple):
    what: str
    reason: str


def main(folder: str) -> None:
    """Judge one tool call by the rules in a seat's folder."""
    try:
        with open(f"{folder}/guard.json", "rb") as file:
            rules = json.load(file)
    except FileNotFoundError:
        return  # The guard was switched off after this launch began.
    event = json.load(sys.stdin.buffer)
    policy = Policy(**rules["policy"])
    tool = str(event.get("tool_name"))
    arguments = event.get("tool_input")
    if not isinstance(arguments, dict):
        arguments = {"command": arguments}
    refusal = _judge(policy, rules["tools"].get(tool, {}), arguments, event.get("cwd") or policy.worktree)
    with suppress(OSError):  # A full disk loses the record, never the refusal.
        _record(f"{folder}/spool", policy, tool, arguments, refusal)
    if refusal:
        print(refusal.reason, file=sys.stderr)
        sys.exit(2)


def _judge(policy: Policy, kinds: dict[str, str], arguments: dict[str, object], cwd: str) -> Refusal | None:
    """Judge each of a tool's arguments. `kinds` says what each one is, such as a command or a file to read."""
    texts = _texts_by_kind(kinds, arguments)
    last_of_kind = dict(texts)
    cwd = os.path.join(cwd, last_of_kind.get("folder", ""))
    if "search" in kinds.values() and "search" not in last_of_kind:
        texts.append(("search", "."))
    for kind, text in texts:
        reason = None
        if kind == "search":
            reason = verdicts.search(policy, text, last_of_kind.get("glob"), cwd)
        elif kind in CHECKS:
            reason = CHECKS[kind](policy, text, cwd)
        if reason:
            return Refusal(text, reason)
    return None


def _texts_by_kind(kinds: dict[str, str], arguments: dict[str, object]) -> list[tuple[str, str]]:
    texts = []
    for name, kind in kinds.items():
        argument = arguments.get(name)
        values = argument if isinstance(argument, list) else [argument]
        texts += [(kind, value) for value in values if value and isinstance(value, str)]
    return texts


def _record(spool: str, policy: Policy, tool: str, arguments: dict[str, object], refusal: Refusal | None) -> None:
    """Tell the supervisor of a refusal, of a bug in the guard, or that the call names the user's checkout."""
    for what, reason in policy.slips:
        _report(spool, {"tool": tool, "what": what[:4000], "reason": reason, "slip": True})
    if refusal:
        _report(spool, {"tool": tool, "what": refusal.what[:4000], "reason": refusal.reason})
    elif policy.repo and policy.repo in str(arguments).replace(os.path.dirname(policy.worktree), ""):
        open(f"{spool}/{NAMED_CHECKOUT}", "w").close()  # The audit then looks at what changed there.


def _report(spool: str, content: dict[str, object]) -> None:
    name = os.urandom(6).hex()
    with open(f"{spool}/.{name}", "w") as file:
        json.dump(content, file)
    os.rename(file.name, f"{spool}/{os.environ.get('RIG_LAUNCH_ID', 'none')}.{name}.guard")
