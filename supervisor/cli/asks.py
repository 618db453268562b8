"""`rig ask`, `rig asks` and `rig answer`."""

import click

from supervisor.cli import options, output
from supervisor.cli.calling import call
from supervisor.ops import asks as operations
from supervisor.ops.session import Data

words = click.argument("words", nargs=-1, metavar="TEXT")


@click.command()
@words
@options.text_file
@click.option("--option", "choices", metavar="TEXT", multiple=True, help="A possible answer. Repeatable.")
@options.as_json
def ask(words: tuple[str, ...], text_file: str | None, choices: tuple[str, ...], as_json: bool) -> None:
    """Ask the human a question. I keep my row.

    Example: rig ask "Which database?" --option sqlite --option postgres
    """
    raised = call(operations.ask, options.words_or_file(words, text_file), choices)
    output.report(
        raised, as_json, f"Ask {raised['id']} is with the user. End your turn; the answer will come as a message."
    )


def describe(ask: Data) -> str:
    about = [
        ask["seat"] or ask["rig"],
        ask["row"] and f"row {ask['row']}",
        ask["state"] != "open" and ask["state"],
        ask["created_at"],
    ]
    lines = [
        *ask["text"].split("\n"),
        ask["options"] and f"Options: {' | '.join(ask['options'])}",
        ask["answer"] and f"Answer: {ask['answer']}",
    ]
    return f"Ask {ask['id']} ({', '.join(filter(None, about))})" + "".join(f"\n  {line}" for line in lines if line)


@click.command()
@click.option("--all", "everything", is_flag=True, help="Closed ones too.")
@options.rig
@options.as_json
def asks(everything: bool, rig: str | None, as_json: bool) -> None:
    """List what needs you.

    Example: rig asks
    """
    found = call(operations.page, rig, everything)
    output.report(found, as_json, "\n\n".join(map(describe, found)) or "Nothing needs you.")
    if not as_json and any(ask["answerable"] for ask in found):
        output.note("\nAnswer with: rig answer ID TEXT")


@click.command()
@click.argument("number", type=options.NUMBER, metavar="ID")
@words
@options.text_file
@options.as_json
def answer(number: int, words: tuple[str, ...], text_file: str | None, as_json: bool) -> None:
    """Answer an ask.

    Example: rig answer 3 "Round down"
    """
    ask = call(operations.answer, number, options.words_or_file(words, text_file))
    output.report(ask, as_json, f"Ask {number} is answered.")
