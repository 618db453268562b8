"""The scripted agent: a program with an input box that edits, commits, reviews and calls `rig`, but has no model.

A row's body can direct it with fenced shell scripts named `scripted-` and `tests`, `build`, `rework` or `review`.
A review script that fails is a rejection. Without them it commits a placeholder file, and approves.
It accepts a change to the tests only in the `ACCEPT:` and `QUOTE:` lines that a review script prints.
"""

import json
import os
import re
import subprocess
import sys
from typing import Any

from supervisor.runtimes.input_box import prompts, say

PLACEHOLDER = "Rig-Rehearsal: placeholder"  # The trailer that keeps a commit off the trunk.
ACCEPTANCE = re.compile(r"(?m)^(?:ACCEPT|QUOTE): .+")


def _run(*words: str, given: str = "") -> tuple[bool, str]:
    done = subprocess.run(
        words, input=given, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    )
    return done.returncode == 0, done.stdout.strip()


def _tool(*words: str) -> tuple[bool, str]:
    say("$ " + " ".join(words).split("\n")[0][:120])
    passed, output = _run(*words)
    if output:
        say("\n".join(f"  {line}" for line in output.split("\n")[-12:]))
    return passed, output


def _script(row: dict[str, Any], name: str) -> str | None:
    found = re.search(rf"^```scripted-{name}\n(.*?)^```", row["body"], re.S | re.M)
    return found[1] if found else None


def _placeholder(row: dict[str, Any]) -> None:
    """A change inside the row's scope."""
    name = f"scripted-row-{row['id']}" + "-test" * (row["stage_kind"] == "tests")
    path = next((pattern for pattern in row["scope"] if not pattern.startswith("!")), "scripted/").lstrip("/")
    if path.endswith(("/", "**")) or os.path.isdir(path):
        path = os.path.join(path, f"{name}.txt")
    path = path.replace("**/", "").replace("*", name).replace("?", "x")
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with open(path, "a", encoding="utf-8") as file:
        # A blank line is the one change that breaks no existing file.
        file.write("\n" if file.tell() or not path.endswith(".txt") else f"Scripted work for row {row['id']}.\n")
    say(f"Wrote {path}")


def _build(row: dict[str, Any]) -> str:
    reworking = bool(row["head"] and row["findings"])
    if reworking and not _tool("git", "merge", "--no-edit", "-X", "ours", row["base"])[0]:
        _tool("git", "merge", "--abort")
    own = _script(row, "tests") if row["stage_kind"] == "tests" else _script(row, "build")
    message = ("Rework: " if reworking else "") + row["summary"]
    steps = (_script(row, "rework") if reworking else None) or own
    if steps:
        _tool("sh", "-ec", steps)
    else:
        _placeholder(row)
        message += f"\n\n{PLACEHOLDER}"
    _tool("git", "add", "--all")
    _tool("git", "commit", "--quiet", "-m", message)
    notes = [f"--{name}=Scripted." for name in ("verified", "why", "gaps", "look-at", "blast-radius")]
    return _tool("rig", "done", "--summary", "Scripted: made the change and committed it.", *notes)[1]


def _review(row: dict[str, Any]) -> str:
    _tool("git", "--no-pager", "diff", "--stat", f"{row['base']}...HEAD")
    steps = _script(row, "review")
    passed, output = _tool("sh", "-ec", steps) if steps else (True, "")
    if passed:
        did = "the review script passed" if steps else "approved without reading"
        answers = [f"{number}. Scripted: not looked at." for number, _ in enumerate(row["criteria"], 1)]
        summary = "\n".join([f"Scripted: {did}.", *answers, *ACCEPTANCE.findall(output)])
        return _tool("rig", "approve", "--summary", summary)[1]
    finding = output.split("\n")[-1] or "the review script failed"
    return _tool("rig", "reject", "--reason", "defect", "--summary", f"Scripted: {finding}")[1]


def _deliberate(request: str) -> str | None:
    """Its turn in a room or a council."""
    path = re.search(r"^You are the lead\..* as the file (.+)", request)
    if path:
        with open(path[1], "w", encoding="utf-8") as file:
            file.write("# Rehearsal\n\n- [ ] 1. Make a placeholder change\n")
        return "Scripted: wrote a plan of one placeholder task."
    vote = re.search(r"LEAD: NAME .*?: ([\w-]+)", request)
    if vote:
        return f"RECOMMENDATION: Scripted, so none.\n\nVERDICT: AGREE\nLEAD: {vote[1]}"
    asked = re.match(r"You are addressed|Caucus|Review \d|Revise|Finalize|Before you answer|Your answer", request)
    return "I am scripted, and have no opinion." if asked else None


def _respond(prompt: str) -> str:
    asked = re.search(r"^\[rig message \d+ from rig\]\n.*?^ *rig seat note (\S+)", prompt, re.S | re.M)
    if asked:
        return _tool("rig", "seat", "note", asked[1], "Scripted: there is nothing to remember.")[1]
    answer = _deliberate(prompt.rpartition("\n--- ")[2])
    if answer:
        return answer
    passed, output = _run("rig", "next", "--json")
    if not passed or not (row := json.loads(output)["row"]):
        return "I am scripted and hold no row, so there is nothing that I can do. Try: rig queue create"
    if row["stage_kind"] == "work":
        _tool("sh", "-ec", _script(row, "build") or "true")
        outcome = [f"--outcome={name}" for name in row["outcomes"]][:1]
        return _tool("rig", "done", "--summary", "Scripted: no real work was done.", *outcome)[1]
    return _review(row) if row["stage_kind"] == "review" else _build(row)


def main() -> None:
    conversation = os.urandom(8).hex()
    if sys.argv[1:2] == ["--resume"]:
        conversation = sys.argv[2]
        _run("rig", "hook", "idle", "--conversation", conversation)
    for prompt in prompts("scripted", f"{os.environ['RIG_SEAT']} is a scripted agent: real commands, no model."):
        _run("rig", "hook", "working", "--conversation", conversation, "--prompt-file", "-", given=prompt)
        say(f"● {(answer := _respond(prompt))}\n")
        _run("rig", "hook", "idle", "--answer-file", "-", given=answer)


if __name__ == "__main__":
    main()
