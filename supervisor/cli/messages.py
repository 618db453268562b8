"""`rig send` and `rig inbox`."""

# The waiting code is imported late, because a plain `rig send` does not need it.

import click

from supervisor.cli import options, output
from supervisor.cli.transport import call, waiter
from supervisor.host import uploads
from supervisor.ops import messages
from supervisor.views.messages import MessageView

RECEIPT_SECONDS = 120


@click.command()
@click.argument("words", nargs=-1, metavar="SEAT TEXT")
@options.text_file
@click.option("--pod", metavar="P", help="Send to every agent in a pod, in place of SEAT.")
@click.option("--all", "everyone", is_flag=True, help="Send to every agent in the rig, in place of SEAT.")
@click.option("--now", is_flag=True, help="Type it even during a turn.")
@click.option("--separate", is_flag=True, help="Do not add the message to the seat's row.")
@options.files
@click.option("--wait", is_flag=True, help="Wait until the agent has received it.")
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
    separate: bool,
    files: tuple[str, ...],
    wait: bool,
    reply: bool,
    timeout: float | None,
    rig: str | None,
    as_json: bool,
) -> None:
    """Send a message to a seat.

    It is typed as soon as that is safe. If the seat is working on a row or has just submitted one, the message
    becomes part of that row.

    Example: rig send builder "fix the failing date test"
    """
    several = bool(pod or everyone)
    if (pod and everyone) or not (several or (words and words[0])):
        raise click.UsageError("Say who it is for: a SEAT, --pod P or --all.")
    text = options.words_or_file(words if several else words[1:], text_file)
    sent = call(messages.send, text, None if several else words[0], pod, rig, now, separate, uploads.read(files))
    if wait or reply:
        sent = _follow(sent, reply, timeout)
    lines = [_describe(message, several, reply) for message in sent]
    output.report(sent if several else sent[0], as_json, "\n".join(lines))
    if wait or reply:
        _raise_first_failure(sent, reply)


def _raise_first_failure(sent: list[MessageView], reply: bool) -> None:
    from supervisor.client.waiting import trouble

    for message in sent:
        error = trouble(message, reply=reply)
        if error:
            raise error


def _follow(sent: list[MessageView], reply: bool, timeout: float | None) -> list[MessageView]:
    """Wait for the receipts and, with `reply`, the answers. Only the receipts have a default time limit."""
    overall = waiter(timeout)
    for_receipts = waiter(RECEIPT_SECONDS) if timeout is None else overall
    sent = for_receipts.receipts(sent)
    if reply and all(message["settled"] for message in sent):
        return overall.answers(sent)
    return sent


def _describe(message: MessageView, several: bool, reply: bool) -> str:
    if reply and message["answer"] is not None:
        prefix = f"{message['seat']}: " if several else ""
        return f"{prefix}{message['answer']}"
    reason = f" ({message['reason']})" if message["reason"] else ""
    joined = f". It is now part of row {message['row']}" if message["row"] else ""
    return f"Message {message['id']} to {message['seat']}: {message['state']}{reason}{joined}"


def _columns(message: MessageView) -> output.Cells:
    return {
        "id": message["id"],
        "seat": message["seat"],
        "sender": message["sender"],
        "state": message["state"],
        "text": message["text"],
    }


@click.command()
@click.argument("number", type=options.MESSAGE, required=False, metavar="[ID]")
@click.option("--seat", metavar="SEAT", help="Only this seat's messages.")
@click.option("--limit", type=options.NUMBER, default=20, metavar="N", help="How many of the latest to list.")
@click.option("--before", type=options.NUMBER, metavar="ID", help="List the latest before this one.")
@options.rig
@options.as_json
def inbox(number: int | None, seat: str | None, limit: int, before: int | None, rig: str | None, as_json: bool) -> None:
    """List the latest messages, or print one in full.

    Example: rig inbox 12
    """
    if number is None:
        page = call(messages.list_messages, rig, seat, before=before, limit=limit)
        output.table(page["items"], _columns, as_json, "No messages.")
        if page["more"] and page["items"] and not as_json:
            first = page["items"][0]
            whose = f"--seat {first['seat']}" if seat else f"--rig {first['seat'].partition('@')[2]}"
            output.note(f"For older ones: rig inbox --before {first['id']} {whose}")
        return
    (message,) = call(messages.show, [number])
    heading = output.fields(
        {
            "id": message["id"],
            "seat": message["seat"],
            "sender": message["sender"],
            "state": message["state"],
            "reason": message["reason"],
            "row": message["row"],
            "files": message["files"],
            "created_at": message["created_at"],
        }
    )
    answer = f"\n\n--- The answer ---\n\n{message['answer']}" if message["answer"] else ""
    output.report(message, as_json, f"{heading}\n\n{message['text']}{answer}")
