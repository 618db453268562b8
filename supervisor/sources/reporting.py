"""Telling a source, once, how the row of one of its items has ended."""

from collections.abc import Sequence

from supervisor.context import Context
from supervisor.forge.connecting import forge_of
from supervisor.forge.interface import Forge, ForgeError, ForgeMemory
from supervisor.imports.item import digest_of
from supervisor.inbox import asks
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.errors import Interrupted, RigError
from supervisor.model.forge import IssueState
from supervisor.model.rigs import Rig
from supervisor.model.rows import Ending, Row
from supervisor.model.settings import WorkSource
from supervisor.model.sources import Report, SourceItem
from supervisor.rules import pull_requests
from supervisor.sources import approval, commands, labels
from supervisor.sources.commands import Outcome, ReportRun
from supervisor.sources.polling import MOST_PROBLEMS, require_ours
from supervisor.store.store import Store
from supervisor.work import mission_rows
from supervisor.work.transitions import find

EDITED = "It was built without the latest edit of this text."


def report_all(
    context: Context, rig: Rig, source: WorkSource, items: Sequence[SourceItem], memory: ForgeMemory
) -> None:
    """Report on each of these items. One that fails stops no other, and is raised last."""
    problems = []
    for seen in items:
        require_ours(context, rig, source)
        item = context.store.source_items.current(seen)
        if item.report not in (Report.OWED, Report.SENDING) or item.row_id != seen.row_id:
            continue
        row = find(context.store, item.row_id or 0)
        try:
            if source.label:
                _to_forge(context.store, rig, item, row, forge_of(context, rig, memory))
            else:
                _to_command(context, rig, source, item, row)
        except Interrupted:
            raise
        except RigError as error:
            problems.append(f"{item.name} (row {row.id}): {error}")
    if problems:
        raise RigError("\n".join(problems[:MOST_PROBLEMS]))


def _landing_of(store: Store, row: Row) -> Row | None:
    """Return the row whose landing put this one's work on its base, unless that is not there."""
    if not row.landed_as or row.reverted_by:
        return None
    return mission_rows.final_row_of(store, row) or row


def _words(store: Store, row: Row) -> str:
    """Say how a row has ended, in none of an agent's words."""
    named = f"Row {row.id} of the rig `{row.rig}`"
    landed = _landing_of(store, row)
    if landed:
        through = f", through {landed.pull.url}" if landed.pull.url else ""
        return f"{named} has landed on {landed.base} as {landed.landed_as}{through}."
    if row.reverted_by:
        return f"{named} landed, and was reverted."
    if row.ending == Ending.CANCELLED:
        return f"{named} was cancelled, so rig is not working on this."
    if row.ending == Ending.NOT_NEEDED:
        return f"{named} was found not to be needed, and changed nothing."
    return f"{named} is done, and had nothing to land."


def _settle(store: Store, item: SourceItem, row: Row) -> None:
    with store.transaction():
        approval.withdraw(store, store.source_items.current(item))  # No row is left to take the edit.
        store.source_items.update(item, report=Report.SETTLED)
        store.log("source.reported", row, source=item.source, item=item.name)


def _to_forge(store: Store, rig: Rig, item: SourceItem, row: Row, forge: Forge) -> None:
    """Comment on the issue unless the comment is there, and close it if the forge has the work."""
    number = forge.issue_of(item.key)
    if not number or not _exists(forge, number):
        store.source_items.update(item, report=Report.SETTLED)
        return
    has_landed = _landing_of(store, row) is not None
    closes = has_landed and bool(rig.rules.push)
    marker = f"{pull_requests.OUR_MARK}ended {row.id}.{row.created_at:.0f} -->"
    if not any(comment.text.startswith(marker) for comment in forge.comments(number)):
        sentences = [_words(store, row)]
        if has_landed and not closes:
            sentences.append("rig has not pushed that, so it leaves this open.")
        if has_landed and digest_of(*labels.wish_of(forge.issue(number), item)) != item.taken:
            sentences.append(f"{EDITED} For another row, reopen this issue once it is closed.")
        forge.comment(number, f"{marker}\n{' '.join(sentences)}")
    if closes and _is_left_to_close(forge, number, row):
        forge.close_issue(number)
    with store.transaction():
        if closes:
            store.source_items.update(item, is_open=False)
        _settle(store, item, row)


def _is_left_to_close(forge: Forge, number: int, row: Row) -> bool:
    """The merge may have closed the issue while rig was away, and somebody may since have found that it is not done."""
    finished_at = row.pull.pushed_at or row.moved_at
    return forge.issue(number).state == IssueState.OPEN and forge.reopened_at(number) < finished_at


def _exists(forge: Forge, number: int) -> bool:
    try:
        forge.issue(number)
    except ForgeError as error:
        if error.code not in labels.GONE:
            raise
        forge.forget()
        forge.current_name()  # A token that has lost the whole repository gets a 404 too.
        return False
    return True


def _to_command(context: Context, rig: Rig, source: WorkSource, item: SourceItem, row: Row) -> None:
    """Run the user's command for a landing. It is run again only if it is known to have failed or not to have begun."""
    store = context.store
    landed = _landing_of(store, row)
    if not landed or not source.report:
        store.source_items.update(item, report=Report.SETTLED)
        return
    run = ReportRun(context, rig, source, row.id)
    if item.report == Report.OWED:
        env = commands.environment(context, rig, source) | {
            "RIG_ITEM": item.name,
            "RIG_ITEM_ROW": str(row.id),
            "RIG_ITEM_COMMIT": landed.landed_as or "",
            "RIG_ITEM_PULL": landed.pull.url,
            "RIG_ITEM_TEXT": _words(store, row) if item.digest == item.taken else f"{_words(store, row)} {EDITED}",
        }
        run.prepare()
        _claim(store, item)
        run.run(env)
    elif run.is_running():
        return
    _record(store, item, row, run)


def _claim(store: Store, item: SourceItem) -> None:
    with store.transaction():
        if store.source_items.current(item).report != Report.OWED:
            raise Interrupted(f"another host reports on {item.name}")
        store.source_items.update(item, report=Report.SENDING)


def _record(store: Store, item: SourceItem, row: Row, run: ReportRun) -> None:
    outcome = run.outcome()
    failure = run.failure() if outcome == Outcome.FAILED else None
    if outcome == Outcome.PASSED:
        _settle(store, item, row)
    elif outcome == Outcome.UNKNOWN:
        text = (
            f"Row {row.id} has landed, and the report command of the source {item.source} was cut short. Look at "
            f"{item.name} there. Answer `retry` to have it run again, or `no` if the report arrived."
        )
        with store.transaction():
            store.source_items.update(item, report=Report.UNSURE)
            asks.raise_ask(store, Ask(item.rig, AskKind.REPORT, text, subject=item.key))
    else:
        store.source_items.update(item, report=Report.OWED)
    run.remove()
    if failure:
        raise failure
