"""The pre-tool hook: a tool call on standard input, and status 2 with a reason if it is refused."""

import json
import os
import sys

from supervisor.guard import verdicts
from supervisor.guard.policy import Policy

NAMED_CHECKOUT = "named-checkout"


def _verdict(policy: Policy, kinds: "dict[str, str]", given: "dict[str, object]", cwd: str) -> "tuple[str, str] | None":
    """What is refused, and why. `kinds` says what each of the tool's arguments is."""
    listed = {name: value if isinstance(value, list) else [value] for name, value in given.items()}
    values = [(kinds[name], one) for name in kinds for one in listed.get(name, ()) if one and isinstance(one, str)]
    cwd = os.path.join(cwd, dict(values).get("folder", ""))
    if "search" in kinds.values() and "search" not in dict(values):
        values.append(("search", "."))
    checks = {"command": verdicts.command, "read": verdicts.read, "write": verdicts.write, "patch": verdicts.patch}
    for kind, value in values:
        if kind == "search" and (reason := verdicts.search(policy, value, dict(values).get("glob"), cwd)):
            return value, reason
        if kind in checks and (reason := checks[kind](policy, value, cwd)):
            return value, reason
    return None


def _report(spool: str, content: "dict[str, object]") -> None:
    name = os.urandom(6).hex()
    with open(f"{spool}/.{name}", "w") as file:
        json.dump(content, file)
    os.rename(file.name, f"{spool}/{os.environ.get('RIG_LAUNCH_ID', 'none')}.{name}.guard")


def main(folder: str) -> None:
    try:
        with open(f"{folder}/guard.json", "rb") as file:
            rules = json.load(file)
    except FileNotFoundError:
        return  # The guard was switched off after this launch began.
    event = json.load(sys.stdin.buffer)
    policy = Policy(**rules["policy"])
    tool = str(event.get("tool_name"))
    given = event.get("tool_input")
    given = given if isinstance(given, dict) else {"command": given}
    refused = _verdict(policy, rules["tools"].get(tool, {}), given, event.get("cwd") or policy.worktree)
    try:
        for what, reason in policy.slips:
            _report(f"{folder}/spool", {"tool": tool, "what": what[:4000], "reason": reason, "slip": True})
        if refused:
            _report(f"{folder}/spool", {"tool": tool, "what": refused[0][:4000], "reason": refused[1]})
        elif policy.repo and policy.repo in str(given).replace(os.path.dirname(policy.worktree), ""):
            with open(
                f"{folder}/spool/{NAMED_CHECKOUT}", "w"
            ):  # For the audit, which then looks at what changed there.
                pass
    except OSError:
        pass  # A full disk loses the record, never the refusal.
    if refused:
        print(refused[1], file=sys.stderr)
        sys.exit(2)
