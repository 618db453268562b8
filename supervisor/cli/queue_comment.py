"""`rig queue comment`."""

import re

import click

from supervisor.cli import options, output
from supervisor.cli.queue import numbered
from supervisor.cli.transport import call
from supervisor.host import uploads
from supervisor.model.errors import BadInput
from supervisor.model.line_comments import LineComment
from supervisor.model.remarks import Side
from supervisor.ops import comments

PLACE = re.compile(r"(?P<path>.+):(?P<removed>-?)(?P<first>[0-9]{1,9})(?:-(?P<last>[0-9]{1,9}))?")


def _line_comment(place: str, text: str, commit: str | None) -> LineComment:
    match = PLACE.fullmatch(place.strip())
    if not match:
        raise BadInput(
            f"--line {place[:300]} names no lines. Write it like cart.py:12 or cart.py:12-14, then the text."
        )
    comment: LineComment = {
        "text": text,
        "path": match["path"],
        "line": int(match["first"]),
        "end_line": int(match["last"] or match["first"]),
        "side": Side.OLD if match["removed"] else Side.NEW,
    }
    if commit:
        comment["commit"] = commit
    return comment


@click.command()
@numbered
@click.argument("words", nargs=-1, metavar="[TEXT]")
@click.option(
    "--line",
    "lines",
    nargs=2,
    multiple=True,
    metavar="PATH:N TEXT",
    help="Comment on a line, or on lines N-M. For removed lines, put a minus before their old numbers. Repeatable.",
)
@click.option("--commit", metavar="ID", help="The commit that the numbers of lines are from. Default: the latest.")
@options.text_file
@options.files
@options.rig
@options.as_json
def comment(
    number: int,
    words: tuple[str, ...],
    lines: tuple[tuple[str, str], ...],
    commit: str | None,
    text_file: str | None,
    files: tuple[str, ...],
    rig: str | None,
    as_json: bool,
) -> None:
    """Comment on a row, or on lines of its diff. Its author gets one message, and the next review checks each comment.

    If the row has been submitted, it goes back to its author. If it is done, a follow-up row is created.

    Example: rig queue comment 7 "Add a test" --line cart.py:12-14 "Round down"
    """
    if commit and not lines:
        raise click.UsageError("--commit is for the numbers in --line. Give that too.")
    is_only_on_lines = lines and not words and text_file is None
    text = "" if is_only_on_lines else options.words_or_file(words, text_file)
    on_lines = [_line_comment(place, said, commit) for place, said in lines]
    row = call(comments.add, number, text, uploads.read(files), on_lines)
    if row["id"] == number:
        output.report(row, as_json, f"That is now part of row {number}, which is {row['state']} at {row['stage']}.")
    else:
        output.report(row, as_json, f"Row {number} is past changing, so row {row['id']} follows it up.")
