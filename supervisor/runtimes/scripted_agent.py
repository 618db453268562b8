"""The scripted agent: a program with an input box that edits, commits, reviews and calls `rig`, but has no model.

A row's body can direct it with fenced shell scripts named `scripted-` and `tests`, `build`, `rework` or `review`.
A review script that fails is a rejection. Without them it commits a placeholder file, and approves.
In a race it picks the first attempt that passes that script.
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


def _run(*words: str, stdin: str = "") -> tuple[bool, str]:
    # Not `programs.run`: these have no time limit, and they stay in the pane's process group.
    result = subprocess.run(
        words, input=stdin, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    )
    return result.returncode == 0, result.stdout.strip()


def _run_and_show(*words: str) -> tuple[bool, str]:
    say("$ " + " ".join(words).split("\n")[0][:120])
    passed, output = _run(*words)
    if output:
        say("\n".join(f"  {line}" for line in output.split("\n")[-12:]))
    return passed, output


def _script(row: dict[str, Any], name: str) -> str | None:
    match = re.search(rf"^```scripted-{name}\n(.*?)^```", row["body"], re.S | re.M)
    return match[1] if match else None


def _write_placeholder(row: dict[str, Any]) -> None:
    """Make a change inside the row's scope."""
    name = f"scripted-row-{row['id']}"
    if row["stage_kind"] == "tests":
        name += "-test"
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
    if reworking and not _run_and_show("git", "merge", "--no-edit", "-X", "ours", row["base"])[0]:
        _run_and_show("git", "merge", "--abort")
    first_script = _script(row, "tests") if row["stage_kind"] == "tests" else _script(row, "build")
    message = ("Rework: " if reworking else "") + row["summary"]
    steps = (_script(row, "rework") if reworking else None) or first_script
    if steps:
        _run_and_show("sh", "-ec", steps)
    else:
        _write_placeholder(row)
        message += f"\n\n{PLACEHOLDER}"
    _run_and_show("git", "add", "--all")
    _run_and_show("git", "commit", "--quiet", "-m", message)
    notes = [f"--{name}=Scripted." for name in ("verified", "why", "gaps", "look-at", "blast-radius")]
    return _run_and_show("rig", "done", "--summary", "Scripted: made the change and committed it.", *notes)[1]


def _review(row: dict[str, Any]) -> str:
    return _give_verdict(row, *_read_head(row))


def _pick(row: dict[str, Any]) -> str:
    output = ""
    for attempt in json.loads(_run("rig", "diff", str(row["id"]), "--json")[1]):
        _run_and_show("git", "checkout", "--quiet", "--detach", attempt["after"])
        passed, output = _read_head(row)
        if passed:
            return _give_verdict(row, True, output, "--pick", attempt["attempt"])
    return _give_verdict(row, False, output)


def _read_head(row: dict[str, Any]) -> tuple[bool, str]:
    _run_and_show("git", "--no-pager", "diff", "--stat", f"{row['base']}...HEAD")
    steps = _script(row, "review")
    return _run_and_show("sh", "-ec", steps) if steps else (True, "")


def _give_verdict(row: dict[str, Any], passed: bool, output: str, *options: str) -> str:
    if passed:
        did = "the review script passed" if _script(row, "review") else "approved without reading"
        answers = [f"{number}. Scripted: not looked at." for number, _ in enumerate(row["criteria"], 1)]
        summary = "\n".join([f"Scripted: {did}.", *answers, *ACCEPTANCE.findall(output)])
        return _run_and_show("rig", "approve", *options, "--summary", summary)[1]
    finding = output.split("\n")[-1] or "the review script failed"
    return _run_and_show("rig", "reject", "--reason", "defect", "--summary", f"Scripted: {finding}")[1]


def _answer_in_room(request: str) -> str | None:
    """Return the agent's turn in a room or a council, or None if the request is for neither."""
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


def respond(prompt: str) -> str:
    """Do what a prompt calls for, and return the answer."""
    asked = re.search(r"^\[rig message \d+ from rig\]\n.*?^ *rig seat note (\S+)", prompt, re.S | re.M)
    if asked:
        return _run_and_show("rig", "seat", "note", asked[1], "Scripted: there is nothing to remember.")[1]
    answer = _answer_in_room(prompt.rpartition("\n--- ")[2])
    if answer:
        return answer
    passed, output = _run("rig", "next", "--json")
    row = json.loads(output)["row"] if passed else None
    if not row:
        return "I am scripted and hold no row, so there is nothing that I can do. Try: rig queue create"
    if row["stage_kind"] == "work":
        _run_and_show("sh", "-ec", _script(row, "build") or "true")
        outcome = [f"--outcome={name}" for name in row["outcomes"]][:1]
        return _run_and_show("rig", "done", "--summary", "Scripted: no real work was done.", *outcome)[1]
    if any("--pick" in command for command in json.loads(output)["commands"]):
        return _pick(row)
    return _review(row) if row["stage_kind"] == "review" else _build(row)


def main() -> None:
    conversation = os.urandom(8).hex()
    if sys.argv[1:2] == ["--resume"]:
        conversation = sys.argv[2]
        _run("rig", "hook", "idle", "--conversation", conversation)
    for prompt in prompts("scripted", f"{os.environ['RIG_SEAT']} is a scripted agent: real commands, no model."):
        _run("rig", "hook", "working", "--conversation", conversation, "--prompt-file", "-", stdin=prompt)
        answer = respond(prompt)
        say(f"● {answer}\n")
        _run("rig", "hook", "idle", "--answer-file", "-", stdin=answer)


if __name__ == "__main__":
    main()
