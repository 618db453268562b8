"""Finding the lines that a comment names. They are quoted from git, never from the caller."""

import re
from collections.abc import Sequence
from contextlib import suppress

from supervisor.host.git import spans
from supervisor.host.git.repository import Git
from supervisor.host.git.spans import Span
from supervisor.model.errors import BadInput, RigError
from supervisor.model.line_comments import LineComment
from supervisor.model.remarks import Lines, Side
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.text import choice, clean, suggest
from supervisor.rules import patch_lines
from supervisor.rules.patch_lines import LineKind, PatchedFile, PatchLine
from supervisor.session import Session
from supervisor.work import row_spans
from supervisor.work.row_access import visible_row

MOST_QUOTED = 12  # Lines. A longer range loses its middle.
LONGEST_LINE = 200


def commit_shown(git: Git, row: Row, commit: str | None = None) -> str | None:
    """Return the commit that was asked for, or else the last that was submitted, as the board shows it."""
    if commit:
        return git.commit(commit) if re.fullmatch(r"[0-9a-f]{7,64}", commit) else None
    candidates = [row.head or (row.branch and f"refs/heads/{row.branch}"), row.landed_as]
    return next(filter(None, (git.commit(name) for name in candidates if name)), None)


def find_all(session: Session, row: Row, comments: Sequence[LineComment]) -> list[Lines]:
    """Return the lines of each comment, or refuse them all."""
    visible_row(session, row.id)
    rig = session.require_clone(session.context.rig(row.rig))
    git = Git(rig.repo)
    with suppress(RigError):  # What this host already has may well be enough.
        session.context.sharing.receive(rig, row)
    read: dict[str | None, tuple[str, list[PatchedFile]]] = {}
    found = []
    for comment in comments:
        given = comment.get("commit")
        if given not in read:
            span = _span_of(git, rig, row, given)
            patch = session.store.mask(spans.patch(git, span, ())).encode(errors="replace").decode()
            read[given] = (span.after, patch_lines.files_of(patch))
        commit, files = read[given]
        found.append(_lines_of(comment, commit, _chosen(git, row, comment, commit, files)))
    return found


def _span_of(git: Git, rig: Rig, row: Row, given: str | None) -> Span:
    """Return the change up to a commit, or else the one that `rig diff` shows."""
    if given:
        commit = commit_shown(git, row, given)
        if not commit:
            raise BadInput(f"There is no commit {given[:64]}. Give its id, or leave it out for the row's latest.")
        return row_spans.up_to(git, rig, row, commit)
    span = row_spans.of(git, rig, row)
    if not span:
        raise RigError(f"Nothing has been committed for row {row.id}, so it has no lines. Comment on the whole row.")
    return span


def _chosen(git: Git, row: Row, comment: LineComment, commit: str, files: Sequence[PatchedFile]) -> list[PatchLine]:
    """Return the lines that a comment names: from the diff if it shows them, and otherwise from the file."""
    path = _path(comment)
    side = Side(choice(comment.get("side", Side.NEW), "side", tuple(Side)))
    end_side = Side(choice(comment.get("end_side", side), "side", tuple(Side)))
    first = comment["line"]
    last = comment.get("end_line", first)
    file = next((file for file in files if file.path == path), None)
    start = file.position_of(first, side) if file else None
    end = file.position_of(last, end_side) if file else None
    if (side == end_side and last < first) or (start is not None and end is not None and end < start):
        raise BadInput(f"The lines {first}-{last} of {path} run backwards. Put the earlier one first.")
    if file and start is not None and end is not None:
        return file.lines[start : end + 1]
    if Side.OLD in (side, end_side):
        missing = first if start is None else last
        raise BadInput(f"The diff of row {row.id} does not show line {missing} of {path} as it was before.")
    status, text, _ = git.call("cat-file", "blob", f"{commit}:{path}")
    if status != 0:
        raise BadInput(f"Row {row.id} has no file {path[:300]}. {suggest(path, [file.path for file in files])}")
    lines = text.removesuffix("\n").split("\n")
    if first < 1 or last > len(lines):
        raise BadInput(f"{path} has no line {first if first < 1 else last} at {commit[:12]}. It has {len(lines):,}.")
    return [PatchLine(LineKind.SAME, f" {lines[number - 1]}", new=number) for number in range(first, last + 1)]


def _path(comment: LineComment) -> str:
    return comment["path"].removeprefix("./")


def _lines_of(comment: LineComment, commit: str, chosen: Sequence[PatchLine]) -> Lines:
    """Number the lines as they are now, unless they were all removed."""
    side = Side.NEW if any(line.new for line in chosen) else Side.OLD
    numbers = [number for line in chosen if (number := line.number_on(side))]
    quoted = [clean(line.text[:LONGEST_LINE]).replace("\n", "") for line in chosen]
    if len(quoted) > MOST_QUOTED:
        half = MOST_QUOTED // 2
        quoted = [*quoted[:half], "...", *quoted[-half:]]
    return Lines(_path(comment), numbers[0], numbers[-1], side, commit, "\n".join(quoted))
