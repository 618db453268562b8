"""`rig spawn` and `rig end`."""

import click

from supervisor.cli import options, output, progress
from supervisor.cli.stages import hand_off_notes
from supervisor.cli.transport import call, waiter
from supervisor.ops import roster, seats, spawning


@click.command()
@click.argument("runtime", metavar="RUNTIME")
@click.argument("name", metavar="NAME")
@click.option("--role", metavar="R", help="Default: that of the row's stage, or implementer.")
@click.option("--row", type=options.ROW, metavar="ROW", help="Give it this row.")
@click.option("--model", metavar="M", help="The model to use.")
@click.option("--effort", metavar="E", help="Its effort, such as low or high.")
@options.text("prompt", "Its first message.")
@options.variables
@options.trust
@click.option("--wait", is_flag=True, help="Wait until it has answered the prompt and finished with the row.")
@click.option("--timeout", metavar="D", callback=options.seconds, help="How long to wait.")
@options.rig
@options.as_json
def spawn(
    runtime: str,
    name: str,
    role: str | None,
    row: int | None,
    model: str | None,
    effort: str | None,
    prompt: str | None,
    variables: dict[str, str],
    trust: bool,
    wait: bool,
    timeout: float | None,
    rig: str | None,
    as_json: bool,
) -> None:
    """Start one seat, with or without a team.

    Example: rig spawn claude fixer --prompt "fix the flaky date test" --wait
    """
    spawned = call(spawning.spawn, runtime, name, role, row, prompt, variables, rig, trust, model, effort)
    progress.require_ready(progress.wait_for_seats(spawned["rig"], spawned["name"], quiet=as_json))
    answer = waiter(timeout).finished(spawned) if wait else None
    message = f"{spawned['name']} is up. To submit its work and remove it: rig end {name}"
    if answer:
        message = f"{answer}\n\n{message}"
    output.report({**call(seats.status, spawned["name"]), "answer": answer}, as_json, message)


@click.command()
@click.argument("name", metavar="NAME")
@options.text("summary", "What it changed, for the reviewer.")
@hand_off_notes
@options.rig
@options.as_json
def end(name: str, summary: str | None, rig: str | None, as_json: bool, **notes: str | None) -> None:
    """Submit a seat's commits for review, and remove the seat.

    Example: rig end fixer
    """
    ended = call(spawning.end, name, rig, summary, {key: text for key, text in notes.items() if text})
    progress.wait_for_seats(ended["rig"], ended["name"], quiet=True)
    row = ended["row"]
    kept = call(roster.kept, ended["name"], ended["cursor"])
    if row:
        outcome = f"Its work is row {row['id']}, at {row['stage']}: rig queue why {row['id']}"
    else:
        outcome = "It had nothing to submit."
    output.report({"name": ended["name"], "row": row, "kept": kept}, as_json, f"Removed {ended['name']}. {outcome}")
