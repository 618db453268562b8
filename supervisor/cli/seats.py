"""Launching a seat, and looking at it."""

# What only one command needs is imported late, so that `rig capture` and `rig hook` stay quick.

import json
import os
import sys
import time

import click

from supervisor.cli import options, output
from supervisor.cli.hook import MAX_REPORT, STATES
from supervisor.cli.transport import call
from supervisor.host.home import Home
from supervisor.model.errors import BadInput, RigError
from supervisor.model.text import moment
from supervisor.ops import seats

named = click.argument("name", metavar="SEAT")


@click.command()
@click.argument("words", nargs=-1, required=True, metavar="[RIG] SEAT")
@click.option("--fresh", is_flag=True, help="Start a new conversation.")
@options.rig
@options.as_json
def launch(words: tuple[str, ...], fresh: bool, rig: str | None, as_json: bool) -> None:
    """Start a stopped or failed seat, or relaunch an idle one.

    Example: rig launch builder
    """
    from supervisor.cli import progress

    if len(words) > 2:
        raise click.UsageError("Name one seat.")
    before = call(seats.launch, words[-1], words[0] if len(words) == 2 else rig, fresh)
    (entry,) = progress.wait_for_seats(before["rig"], before["name"], quiet=as_json)
    node = entry["seat"]
    if node["pid"] and node["pid"] == before["pid"]:
        raise RigError(f"{node['name']} is busy: {node['reason']}. Wait for it, or look: rig attach {node['name']}")
    progress.require_ready([entry])
    output.report(node, as_json, f"{node['name']} is ready.")


@click.command()
@named
@options.rig
def attach(name: str, rig: str | None) -> None:
    """Open a seat's tmux session, to watch it or type into it.

    Example: rig attach builder
    """
    node = call(seats.status, name, rig)
    if node["state"] == "asleep" and sys.stdin.isatty():
        from supervisor.cli import progress

        progress.wait_for_seats(call(seats.launch, name, rig)["rig"], node["name"], quiet=True)
    command = call(seats.attach, name, rig, os.environ.get("TMUX"))
    if "switch-client" not in command:
        if not sys.stdin.isatty():
            raise RigError(f"Attaching needs a terminal. To print the screen: rig capture {name}")
        os.environ.pop("TMUX", None)  # It names another server, so this is not the nesting that tmux refuses.
    os.execv(command[0], command)


@click.command()
@named
@options.rig
@options.as_json
def capture(name: str, rig: str | None, as_json: bool) -> None:
    """Print a seat's screen.

    Example: rig capture builder
    """
    screen = call(seats.capture, name, rig)
    output.report(screen, as_json, screen["text"])


@click.command()
@click.argument("name", metavar="[SEAT]", required=False)
@click.option("--row", type=options.ROW, metavar="ROW", help="A row's commands and edits, in place of a seat's pane.")
@click.option("--tail", type=options.NUMBER, metavar="N", help="Only the last N lines, or of a row the last N actions.")
@click.option("--grep", metavar="RE", help="Only the lines, or the actions, that match.")
@click.option("-f", "--follow", is_flag=True, help="Keep printing as more arrives in the pane.")
@options.rig
@options.as_json
def transcript(
    name: str | None, row: int | None, tail: int | None, grep: str | None, follow: bool, rig: str | None, as_json: bool
) -> None:
    """Print what a seat's pane has shown.

    With --row, print the commands that were run for that row, and their results.

    Example: rig transcript builder --tail 50
    """
    if row is not None and name is None and not follow:
        _print_record(row, tail, grep, as_json)
        return
    if row is not None or name is None:
        raise BadInput("Give either a seat or a row: rig transcript SEAT [--follow], or rig transcript --row ROW")
    if not follow:
        lines = call(seats.transcript, name, rig, tail, grep)
        output.report(lines, as_json, "\n".join(lines))
        return

    from supervisor.client.transcripts import follow_transcript

    for line in follow_transcript(
        Home.find(), call(seats.status, name, rig)["name"], 20 if tail is None else tail, grep
    ):
        output.say(json.dumps(line) if as_json else line)


def _read_report(path: str | None) -> str | None:
    if not path:
        return path
    return options.read_file(path, MAX_REPORT).decode(errors="replace")


def _print_record(row: int, tail: int | None, grep: str | None, as_json: bool) -> None:
    from supervisor.ops import actions

    record = call(actions.of_row, row, tail, grep)
    for note in record["notes"]:
        output.note(note)
    lines = []
    current_owner = None
    for action in record["actions"]:
        if current_owner != (action["stage"], action["seat"]):
            current_owner = action["stage"], action["seat"]
            lines += ["", f"--- {action['stage']}, by {action['seat']}, from {action['at']} ---"]
        lines.append(action["headline"].replace("\n", "\n  > "))
        lines += [f"    {line}" for line in action["output"].splitlines()]
    without_headlines = [
        {key: value for key, value in action.items() if key != "headline"} for action in record["actions"]
    ]
    output.report(without_headlines, as_json, "\n".join(lines[1:]))


@click.command()
@named
@options.rig
@options.as_json
def prompt(name: str, rig: str | None, as_json: bool) -> None:
    """Print a seat's role prompt, and its brief if it owns a row.

    Example: rig prompt reviewer
    """
    instructions = call(seats.prompt, name, rig)
    text = instructions["prompt"]
    if instructions["brief"]:
        text += f"\n\n--- Its brief ---\n\n{instructions['brief']}"
    output.report(instructions, as_json, text)


@click.command()
@click.argument("state", type=click.Choice(STATES, case_sensitive=False), metavar="STATE")
@click.option("--conversation", metavar="ID", help="The conversation to resume next time.")
@click.option("--prompt-file", metavar="F", help="The text just submitted, which is the receipt. - is standard input.")
@click.option("--answer-file", metavar="F", help="With idle: the agent's answer, for `rig send --reply`.")
@click.option("--until", metavar="TIME", help="With limited: when the limit resets.")
@click.option("--context", type=click.FloatRange(0, 100), metavar="PERCENT", help="How full the context is.")
def hook(
    state: str,
    conversation: str | None,
    prompt_file: str | None,
    answer_file: str | None,
    until: str | None,
    context: float | None,
) -> None:
    """Report a custom runtime's state: idle, working, needs_input or limited.

    Example: rig hook working --prompt-file -
    """
    report = {
        "state": state,
        "conversation": conversation,
        "prompt": _read_report(prompt_file),
        "answer": _read_report(answer_file),
        "context": context,
        "until": moment(until, time.time()) if until else until,
    }
    call(seats.hook, report)
