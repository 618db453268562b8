"""`rig send` and `rig inbox`."""

import click

from supervisor.cli import options, output
from supervisor.cli.calling import Patience, call, changes
from supervisor.model.errors import RigError, TimedOut
from supervisor.ops import messages
from supervisor.ops.session import Data

RECEIPT_SECONDS = 120


@click.command()
@click.argument("words", nargs=-1, metavar="SEAT TEXT")
@options.text_file
@click.option("--pod", metavar="P", help="Send to every agent in a pod, in place of SEAT.")
@click.option("--all", "everyone", is_flag=True, help="Send to every agent in the rig, in place of SEAT.")
@click.option("--now", is_flag=True, help="Type it even during a turn.")
@click.option("--wait", is_flag=True, help="Wait for the receipt.")
@click.option("--reply", is_flag=True, help="Wait for the turn to end, and print the answer.")
@click.option("--timeout", metavar="D", callback=options.seconds, help="How long to wait. Default: 2m for the receipt.")
@options.rig
@options.as_json
def send(
    words: tuple[str, ...],
    text_file: str | None,
    pod: str | None,
    everyone: bool,
    now: bool,
    wait: bool,
    reply: bool,
    timeout: float | None,
    rig: str | None,
    as_json: bool,
) -> None:
    """Send text to a seat. It is typed as soon as that is safe.

    Example: rig send builder "fix the failing date test"
    """
    several = bool(pod or everyone)
    if (pod and everyone) or not (several or (words and words[0])):
        raise click.UsageError("Say who it is for: a SEAT, --pod P or --all.")
    text = options.words_or_file(words if several else words[1:], text_file)
    sent = call(messages.send, text, None if several else words[0], pod, rig, now)
    if wait or reply:
        sent = follow(sent, "settled", RECEIPT_SECONDS if timeout is None else timeout)
    if reply and all(message["settled"] for message in sent):
        sent = [with_answer(message) for message in follow(sent, "answered_at", timeout)]
    lines = [describe(message, several, reply) for message in sent]
    output.report(sent if several else sent[0], as_json, "\n".join(lines))
    for message in sent:
        about, inbox_it = f"Message {message['id']} to {message['seat']}", f"rig inbox {message['id']}"
        if message["state"] == "failed" or (reply and message["answered_at"] and message["reason"]):
            outcome = "failed" if message["state"] == "failed" else "got no answer"
            raise RigError(f"{about} {outcome}: {message['reason']}. Look: rig capture {message['seat']}")
        if (wait or reply) and not message["settled"]:
            raise TimedOut(f"{about} has no receipt yet and stays queued; do not send it again. Follow it: {inbox_it}")
        if reply and not message["answered_at"]:
            raise TimedOut(f"{about} was delivered, but the turn has not ended. Read the answer later: {inbox_it}")


def follow(sent: list[Data], until: str, seconds: float | None) -> list[Data]:
    patience = Patience(begun=True)
    for _ in changes(seconds):
        with patience.look():
            sent = call(messages.show, [message["id"] for message in sent])
        if all(message[until] for message in sent):
            break
    return sent


def with_answer(message: Data) -> Data:
    """Where the runtime does not hand over its answer, the screen stands in for it."""
    if message["answer"] is None and message["answered_at"] and not message["reason"]:
        from supervisor.ops import seats

        return message | {
            "answer": call(seats.capture, message["seat"])["text"].rpartition(f"message {message['id']}]")[2].strip()
        }
    return message


def describe(message: Data, several: bool, reply: bool) -> str:
    if reply and message["answer"] is not None:
        return f"{message['seat']}: " * several + str(message["answer"])
    return f"Message {message['id']} to {message['seat']}: {message['state']}" + f" ({message['reason']})" * bool(
        message["reason"]
    )


@click.command()
@click.argument("number", type=options.NUMBER, required=False, metavar="[ID]")
@click.option("--seat", metavar="SEAT", help="Only this seat's messages.")
@click.option("--limit", type=options.NUMBER, default=20, metavar="N", help="How many of the latest to list.")
@options.rig
@options.as_json
def inbox(number: int | None, seat: str | None, limit: int, rig: str | None, as_json: bool) -> None:
    """Print one message whole, or list the latest.

    Example: rig inbox 12
    """
    if number is None:
        output.table(
            call(messages.inbox, seat, rig, limit), ("id", "seat", "sender", "state", "text"), as_json, "No messages."
        )
        return
    (message,) = call(messages.show, [number])
    heading = output.fields(message, ("id", "seat", "sender", "state", "reason", "created_at"))
    answer = f"\n\n--- The answer ---\n\n{message['answer']}" if message["answer"] else ""
    output.report(message, as_json, f"{heading}\n\n{message['text']}{answer}")
