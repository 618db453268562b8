"""The CSV exports of Jira and Linear."""

import re
from collections.abc import Sequence

from supervisor.imports import hierarchy, sheets, tables, wording
from supervisor.imports.item import Item, Reading
from supervisor.imports.tables import Record
from supervisor.model.errors import BadInput
from supervisor.model.plan_entries import PlanFormat
from supervisor.model.rows import RowState

JIRA_COLUMNS = {"summary", "issue key"}
LINEAR_COLUMNS = {"id", "team", "title"}
DONE = r"(?i)done|closed|resolved|complete[d]?|fixed|released"
DROPPED = r"(?i)won.?t (?:do|fix)|duplicate|cancell?ed|rejected|declined|invalid|obsolete|cannot reproduce|incomplete"
HELD = r"(?i)triage|on hold|blocked|deferred|icebox"
BLOCKED_BY = "Inward issue link (Blocks)"
BLOCKS = "Outward issue link (Blocks)"
JIRA_TAKEN = ("Summary", "Issue key", "Description", "Comment", "Priority", "Resolution", BLOCKED_BY, BLOCKS)
# Who, when and how the tracker keeps it. None of that says what to build.
JIRA_NOISE = (
    r"\bid$|^(?:status|parent|project|assignee|reporter|creator|watchers|votes|created|updated|last viewed|resolved|σ)"
    r"|rank\)|color\)|\[chart\]|development\)|work ratio|time spent|log work"
)
LINEAR_TAKEN = ("ID", "Title", "Description", "Status", "Priority", "Parent issue", "Blocked by", "Blocks", "Project")
LINEAR_NOISE = (
    r"id$|^(?:team|creator|assignee|created|updated|started|triaged|completed|canceled|archived|cycle|time in|sla)"
)


def is_export(text: str) -> bool:
    columns = tables.columns_of(text)
    return columns >= JIRA_COLUMNS or columns >= LINEAR_COLUMNS


def read(text: str, name: str) -> Reading:
    if not (is_export(text) or "title" in tables.columns_of(text)):
        raise BadInput(
            f"{name} is no export of Jira (with the columns Summary and Issue key), and has no column called Title. "
            "Its first line must name the columns, in English."
        )
    records = list(tables.records(text, name))
    if not records:
        raise BadInput(f"{name} has its columns' names, and no issues.")
    if tables.columns_of(text) >= JIRA_COLUMNS:
        return Reading(PlanFormat.JIRA, _from_jira(_oldest_first(records, "Issue key", "Summary", name)), [])
    if not is_export(text):
        items = sheets.items_of(records, name)
        items = [_in_state(item, _linear_state(record), record) for item, record in zip(items, records, strict=True)]
        return Reading(PlanFormat.TABLE, sheets.with_parents(items, records), [])
    return Reading(PlanFormat.LINEAR, _from_linear(_oldest_first(records, "ID", "Title", name)), [])


def _oldest_first(records: Sequence[Record], key: str, title: str, name: str) -> list[Record]:
    """Sort by the number in each key. An export often has the newest first."""
    for record in records:
        missing = next((column for column in (key, title) if not record.get(column)), None)
        if missing:
            raise BadInput(f"{name}:{record.line}: it has no {missing}. Correct that line.")
    return sorted(records, key=lambda record: re.sub(r"\d+", lambda digits: digits[0].zfill(12), record.get(key)))


def _from_jira(records: Sequence[Record]) -> list[Item]:
    key_of_number = {record.get("Issue id"): record.get("Issue key") for record in records}
    waiting = _waiting(records, "Issue key", BLOCKS)
    items = []
    parent_of = {}
    for record in records:
        key = record.get("Issue key")
        fields = wording.fields_of(f"{key} {record.get('Summary')}", _jira_body(record))
        fields["priority"] = wording.priority(record.get("Priority"))
        after = dict.fromkeys([*_keys_in(record, BLOCKED_BY), *waiting.get(key, ())])
        items.append(
            _in_state(Item(record.line, key, f"jira:{key}", fields, tuple(after)), _jira_state(record), record)
        )
        parents = [record.get(column) for column in ("Parent key", "Parent", "Parent id", "Custom field (Epic Link)")]
        parent = next(filter(None, parents), "")
        if parent:
            parent_of[key] = key_of_number.get(parent, parent)
    epics = {record.get("Issue key"): record.get("Summary") for record in records if record.get("Issue Type") == "Epic"}
    for item in items:
        parent = parent_of.get(item.name, "")
        epic = parent if parent in epics else parent_of.get(parent)
        if epic in epics:
            item.fields["mission"] = wording.label(epics[epic])
    return hierarchy.nested(items, parent_of, containers=epics)


def _jira_body(record: Record) -> list[str]:
    criteria = [name for name in record.names if "acceptance criteria" in name]
    parts = [record.get("Description")]
    parts += [wording.section("Success", record.get(name)) for name in criteria]
    # Each is a date, an author and the text, joined by semicolons.
    comments = [re.sub(r"^([^;\n]{6,30});[^;\n]{0,130};", r"\1: ", comment) for comment in record.all("Comment")]
    parts += [wording.section("Comment", wording.quoted(comment)) for comment in comments]
    parts.append(wording.other_fields(record.apart_from([*JIRA_TAKEN, *criteria], JIRA_NOISE), "Jira"))
    return [wording.without_limits(part) for part in parts]


def _jira_state(record: Record) -> RowState:
    """Go by the status's category and the resolution, since each project names its own statuses."""
    resolution = "" if record.get("Resolution").lower() == "unresolved" else record.get("Resolution")
    category = record.get("Status Category")
    is_over = re.fullmatch(DONE, category) if category else resolution or re.fullmatch(DONE, record.get("Status"))
    if re.fullmatch(DROPPED, record.get("Status")) or (is_over and re.fullmatch(DROPPED, resolution)):
        return RowState.CANCELLED
    return RowState.DONE if is_over else _open_state(record)


def _from_linear(records: Sequence[Record]) -> list[Item]:
    waiting = _waiting(records, "ID", "Blocks")
    items = []
    for record in records:
        key = record.get("ID")
        description = wording.without_limits(_unescaped(record.get("Description")))
        rest = wording.other_fields(record.apart_from(LINEAR_TAKEN, LINEAR_NOISE), "Linear")
        fields = wording.fields_of(f"{key} {_unescaped(record.get('Title'))}", [description, rest])
        fields["priority"] = wording.priority(record.get("Priority"))
        fields["mission"] = wording.label(_unescaped(record.get("Project")))
        after = dict.fromkeys([*_keys_in(record, "Blocked by"), *waiting.get(key, ())])
        item = Item(record.line, key, f"linear:{key}", fields, tuple(after))
        items.append(_in_state(item, _linear_state(record), record))
    parent_of = {record.get("ID"): record.get("Parent issue") for record in records}
    return hierarchy.nested(items, parent_of, containers=())


def _unescaped(text: str) -> str:
    """Remove the apostrophe that keeps a spreadsheet from reading a cell as a formula."""
    return re.sub(r"\A'(?=[-+=@>])", "", text)


def _linear_state(record: Record) -> RowState:
    """Go by the dates first. An issue that is archived can still say Todo."""
    if record.get("Canceled") or re.fullmatch(DROPPED, record.get("Status")):
        return RowState.CANCELLED
    if record.get("Completed") or re.fullmatch(DONE, record.get("Status")):
        return RowState.DONE
    return RowState.CANCELLED if record.get("Archived") else _open_state(record)


def _open_state(record: Record) -> RowState:
    return RowState.BLOCKED if re.fullmatch(HELD, record.get("Status")) else RowState.QUEUED


def _in_state(item: Item, state: RowState, record: Record) -> Item:
    reason = f"its status in the tracker is {record.get('Status')[:40]}" if state == RowState.BLOCKED else ""
    return item._replace(state=state, reason=reason)


def _keys_in(record: Record, column: str) -> list[str]:
    return [key for cell in record.all(column) for key in re.split(r"[\s,;]+", cell) if key]


def _waiting(records: Sequence[Record], key: str, blocks: str) -> dict[str, list[str]]:
    """Return, for each issue, those that say that they block it."""
    waiting: dict[str, list[str]] = {}
    for record in records:
        for other in _keys_in(record, blocks):
            waiting.setdefault(other, []).append(record.get(key))
    return waiting
