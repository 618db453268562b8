"""Printing what an import has done, or would do."""

from collections import Counter
from collections.abc import Iterator, Sequence

from supervisor.cli import output
from supervisor.model.text import counted, excerpt, listed
from supervisor.rules import verify_commands
from supervisor.views.imports import FileImportView, ImportedPlanView, ImportedRowView, ImportView

WIDTH = 90  # Of a summary.


def of_issues(result: ImportView, as_json: bool) -> None:
    for note in result["notes"]:
        output.note(note)
    if result["dry_run"] and not as_json and result["rows"]:
        output.table(result["rows"], _columns, False, "")
    output.report(result, as_json, _added(result))


def of_files(result: FileImportView, as_json: bool) -> None:
    for note in result["notes"]:
        output.note(note)
    is_shown_whole = result["dry_run"] and not as_json
    for plan in result["plans"]:
        if is_shown_whole:
            output.say("\n".join(_plan_lines(plan)) + "\n")
        elif plan["skipped"]:
            lines = listed((box["line"] for box in plan["skipped"]), 8)
            output.note(f"In {plan['file']}, line {lines} was not taken as a task. --dry-run says why.")
    changed = [*result["rows"], *result["updated"]]
    commands = verify_commands.listing({f"Row {row['id']}": row["verify"] for row in changed})
    if commands and not as_json:
        output.say(commands)
    output.report(result, as_json, "\n".join(_outcome(result)))


def _columns(row: ImportedRowView) -> output.Cells:
    return {
        "id": row["id"],
        "state": row["state"],
        "flow": row["flow"],
        "after": row["after"],
        "summary": row["summary"],
    }


def _added(result: ImportView) -> str:
    verb = "Would add" if result["dry_run"] else "Added"
    message = f"{verb} {counted(result['added'], 'row')}"
    if result["rows"]:
        states = Counter(row["state"] for row in result["rows"])
        message += f" ({output.cell(dict(states))})"
    message += "."
    if result["existing"]:
        message += f" Already there: {result['existing']}."
    return message


def _outcome(result: FileImportView) -> Iterator[str]:
    message = _added(result)
    if result["branch"]:
        message += f" The mission is built on {result['branch']}, and lands as a whole."
    yield message
    is_dry = result["dry_run"]
    if result["updated"]:
        yield f"{'Would update' if is_dry else 'Updated'} row {_numbers(result['updated'])}."
    if result["closed"]:
        yield f"{'Would close' if is_dry else 'Closed'} row {_numbers(result['closed'])}, as the file says."
    if result["removed"]:
        yield f"{'Would cancel' if is_dry else 'Cancelled'} row {_numbers(result['removed'])}, gone from the plan."
    stops = [stop["rows"][0] for plan in result["plans"] for stop in plan["stops"]]
    if stops and not is_dry:
        yield (
            f"It stops to ask you before row {listed(stops)}. To have it stop only at a gate, put "
            "**Autonomy:** autopilot at the top of the plan, and import it again."
        )
    held = [row for row in result["rows"] if row["hold"]]
    if held and not is_dry:
        yield f"Row {_numbers(held)} is on hold. To have one built: rig queue release {held[0]['id']}"


def _numbers(rows: Sequence[ImportedRowView]) -> str:
    return listed(row["id"] for row in rows)


def _plan_lines(plan: ImportedPlanView) -> Iterator[str]:
    mission = f', as the mission "{plan["mission"]}"' if plan["mission"] else ""
    yield f"{plan['file']} ({plan['format']}){mission}"
    rows = {row["id"]: row for row in plan["rows"]}
    for number, wave in enumerate(plan["waves"], 1):
        yield f"Wave {number}"
        for stop in plan["stops"]:
            if set(stop["rows"]).intersection(wave):
                yield f"  It stops to ask you before row {listed(stop['rows'])}: {stop['text']}"
        yield from (_row_line(rows[row]) for row in wave)
    if plan["waves"] and not plan["stops"]:
        yield "It does not stop to ask you."
    in_waves = {row for wave in plan["waves"] for row in wave}
    yield from _listing("On hold", [_row_line(row, row["hold"]) for row in plan["rows"] if row["hold"]])
    parents = [_row_line(row) for row in plan["rows"] if not row["hold"] and row["id"] not in in_waves]
    yield from _listing("Done when their subtasks are", parents)
    yield from _listing(
        "Not taken as tasks", [f"  line {box['line']}, as {box['why']}: {box['text']}" for box in plan["skipped"]]
    )


def _listing(title: str, lines: Sequence[str]) -> Sequence[str]:
    return [title, *lines] if lines else []


def _row_line(row: ImportedRowView, note: str | None = None) -> str:
    if not note and row["state"] == "draft":
        note = "a draft"
    line = f"  {row['id']:>3}  {excerpt(row['summary'], WIDTH)}"
    return f"{line} ({note})" if note else line
