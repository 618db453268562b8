"""`rig diff`."""

import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from supervisor.cli import options, output
from supervisor.cli.transport import call, session, working_folder
from supervisor.host.git import paging
from supervisor.host.git.repository import Git
from supervisor.model.errors import BadInput
from supervisor.model.rows import RowState
from supervisor.ops import diffs
from supervisor.rules import patches
from supervisor.views.diffs import RowDiffView

PATHS = "paths"


class WithPaths(click.Command):
    """Takes what follows `--` for paths, so that the first of them is never mistaken for a row."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        ctx.meta[PATHS] = args[end + 1 :]
        return super().parse_args(ctx, args[:end])

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- PATH...]"]


@click.command(cls=WithPaths)
@click.argument("number", type=options.ROW, required=False, metavar="[ROW]")
@click.option("--mission", metavar="M", help="Each row of this mission, in the order in which they landed.")
@click.option("--since-review", is_flag=True, help="Only what is new since the last review's verdict.")
@click.option("--stat", is_flag=True, help="Only the files, and how much each has changed.")
@options.rig
@options.as_json
def diff(
    number: int | None, mission: str | None, since_review: bool, stat: bool, rig: str | None, as_json: bool
) -> None:
    """Show what a row or a mission changes, at any stage.

    It uses your pager and colours, as git does.

    Example: rig diff 7 --since-review
    """
    paths = [_from_root(path) for path in click.get_current_context().meta[PATHS]]
    width = shutil.get_terminal_size().columns if stat else 0
    changes = call(
        diffs.whole, number, mission=mission, rig=rig, since_review=since_review, paths=paths, stat_width=width
    )
    rows = changes["rows"]
    if as_json:
        output.print_json([{**row, "text": row["text"].encode(errors="replace").decode()} for row in rows])
    elif any(row["text"] for row in rows):
        is_one_row = len(rows) == 1 and rows[0]["row"] == number
        _show([row for row in rows if row["text"]], with_headings=not is_one_row, stat=stat)
    for note in changes["notes"]:
        output.note(note)


def _checkout() -> Path | None:
    """Return the root of the checkout that the command is run in."""
    folder = working_folder()
    return next((path for path in (folder, *folder.parents) if (path / ".git").exists()), None) if folder else None


def _from_root(path: str) -> str:
    """Turn a path from the current folder into one from the repository's root, which is how git would read it."""
    root = _checkout()
    if not root or path.startswith(":"):
        return path
    relative = os.path.relpath(path, root)
    if relative.split(os.sep)[0] == os.pardir:
        raise BadInput(f"{path} is outside the repository. Give a path inside {root}.")
    return relative


def _show(rows: Sequence[RowDiffView], *, with_headings: bool, stat: bool) -> None:
    pager = None
    colours: Mapping[str, str] = {}
    if output.may_page():
        row = session().store.rows.get(rows[0]["row"])
        assert row
        git = Git(session().context.rig(row.rig).repo)
        pager = paging.pager_for_diffs(git)
        colours = paging.colours(git) if output.fancy() else {}
    sections = []
    for view in rows:
        text = (patches.coloured_stat if stat else patches.coloured)(patches.inert(view["text"]), colours)
        sections.append(f"{patches.paint(_heading(view), 'commit', colours)}\n\n{text}" if with_headings else text)
    paging.page(pager, "\n".join(sections).encode(errors="surrogateescape"))


def _heading(row: RowDiffView) -> str:
    if row["attempt"]:
        return f"Attempt {row['attempt']} at row {row['row']} ({row['after'][:12]})"
    state = "landed" if row["landed"] else row["state"]
    if not row["landed"] and row["state"] != RowState.CANCELLED:
        state += ", not landed"
    return patches.inert(f"Row {row['row']} ({state}): {output.first_line(row['summary'])}")
