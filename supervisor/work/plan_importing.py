"""Importing one plan or export: which plan it is, its mission, its branch and its documents."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from supervisor.host.git import file_edits
from supervisor.host.git.repository import Git
from supervisor.imports import reading as formats
from supervisor.imports.item import FINISHED, Item, Reading, digest_of
from supervisor.imports.upload import Upload, of_text, path_of
from supervisor.model.errors import BadInput
from supervisor.model.missions import BranchState, Plan, PlanDocument
from supervisor.model.plan_entries import PlanEntry, PlanFormat
from supervisor.model.remarks import Remark
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.text import MAX_LABEL, clean, one_line
from supervisor.session import Session
from supervisor.store.store import Store
from supervisor.work import import_matching, importing, mission_plans
from supervisor.work.import_matching import Matches
from supervisor.work.importing import Imported
from supervisor.work.mission_branching import branch_name, put_on_branch


class Matched(NamedTuple):
    """A file that has been read, beside the rows that it already has."""

    upload: Upload
    reading: Reading
    entry: PlanEntry  # What all its rows have in common.
    matches: Matches
    earlier_plans: set[str]  # What it was known as when they were made.
    beside: dict[str, str]  # The text of each document, by its path.


class ImportedPlan(NamedTuple):
    name: str
    reading: Reading
    imported: Imported
    branch: str | None  # The mission's own, if it has one that has not landed.


def read(upload: Upload, mission: str | None) -> Reading:
    """Read a file. That is slow for a large one, so it is done before any transaction."""
    return formats.read(upload, one_line(mission, "mission", MAX_LABEL) if mission else None)


def match(session: Session, rig: Rig, upload: Upload, reading: Reading, mission: str | None) -> Matched:
    """Find the rows that a file already has, and settle its mission. It changes nothing."""
    store = session.store
    mission = one_line(mission, "mission", MAX_LABEL) if mission else None
    if not any(item.tasks for item in reading.items):
        reading = _in_mission(reading, mission)
        entry = PlanEntry(PlanFormat.NONE if reading.format == PlanFormat.EXPORT else reading.format)
        matches = import_matching.by_key(store, rig.name, reading.items, upload["name"])
        return Matched(upload, reading, entry, matches, set(), {})
    entry = _entry_of(session, rig, upload, reading)
    reading = reading._replace(items=[_with_file(session, rig, upload, item) for item in reading.items])
    earlier = import_matching.earlier_rows(store, rig.name, entry, reading)
    known = next((row.plan_entry for row in earlier if row.plan_entry.file), None)
    if known and not entry.file:  # The text of a file that was imported before.
        entry = entry._replace(plan=known.plan, file=known.file)
    if known and not entry.checkout and entry.plan == known.plan:
        entry = entry._replace(checkout=known.checkout)
    if reading.mission and not mission:
        mission = _mission_of(store, rig, upload, reading, earlier)
    reading = _in_mission(reading, mission)
    matches = import_matching.by_task(reading.items, earlier, is_same_plan=bool(upload["path"]))
    if not (upload["path"] and upload["is_whole"]):  # Then what it lacks may never have been part of it.
        matches = matches._replace(removed=[])
    beside = {file_of(session, rig, upload, file["path"]): file["text"] for file in upload["beside"]}
    return Matched(upload, reading, entry, matches, {row.plan_entry.plan for row in earlier}, beside)


def file_of(session: Session, rig: Rig, upload: Upload, path: str) -> str:
    """Return a path from the root of the rig's repository, or an absolute one for a file that is elsewhere."""
    is_from_other_machine = session.folder is None and not Path(upload["repo"]).exists()
    if not path or upload["repo"] in ("", rig.repo) or is_from_other_machine:
        return path
    return str(PurePosixPath(upload["checkout"], path))


def _entry_of(session: Session, rig: Rig, upload: Upload, reading: Reading) -> PlanEntry:
    file = file_of(session, rig, upload, upload["path"])
    if ".." in PurePosixPath(file).parts:
        raise BadInput(f"{file} is no path from the root of a repository.")
    plan = file or f"{reading.format}: {reading.mission}"
    if reading.section:
        plan += f"#{reading.section}"
    checkout = "/" if file.startswith("/") else upload["checkout"]
    if session.caller:  # rig writes to a file on the disk only if the user has named it.
        checkout = ""
    return PlanEntry(reading.format, plan, file, checkout, reading.section, reading.done_status)


def _with_file(session: Session, rig: Rig, upload: Upload, item: Item) -> Item:
    return item._replace(file=file_of(session, rig, upload, item.file))


def _mission_of(store: Store, rig: Rig, upload: Upload, reading: Reading, earlier: Sequence[Row]) -> str:
    """Name a plan's mission as it was named before, or else so that no other plan has it."""
    for row in reversed(earlier):
        if row.mission and not reading.is_thread:
            return row.mission
    path = path_of(upload)
    names = [
        reading.mission,
        f"{reading.mission} ({(path.parent.name or path.name)[:12]})",
        f"{digest_of(path)[:6]} {reading.mission}",
    ]
    if reading.is_thread or not upload["path"]:
        return names[0]
    return next((name for name in names if not store.rows.plans_in(rig.name, name)), names[-1])


def _in_mission(reading: Reading, mission: str | None) -> Reading:
    if not mission:
        return reading
    items = []
    for item in reading.items:
        pause = item.pause.replace(reading.mission, mission, 1) if reading.mission else item.pause
        items.append(item._replace(fields={**item.fields, "mission": mission}, pause=pause))
    return reading._replace(items=items, mission=mission)


def apply(session: Session, rig: Rig, matched: Matched, request: Sequence[Remark], branch: str | None) -> ImportedPlan:
    """Import a file. Call it in a transaction. A plan's text, and the request behind it, are kept with its mission."""
    store = session.store
    reading = matched.reading
    if branch and not reading.mission:
        raise BadInput("A branch is for one mission. Name that too, with --mission.")
    branch = branch_name(rig, branch or reading.branch)
    if branch and _needs_branch(store, rig, matched):
        put_on_branch(session, rig, reading.mission, branch)
    imported = importing.apply(session, rig, matched.matches, matched.upload["name"], matched.entry)
    imported.notes[:0] = reading.notes
    mission_plans.attach_request(store, request, [row for row in imported.added if not row.finished])
    if reading.mission and matched.entry.plan:
        _store_plan(session, rig, matched, request)
    latest = store.mission_branches.latest(rig.name, reading.mission)
    open_branch = latest.name if latest and latest.state != BranchState.LANDED else None
    return ImportedPlan(matched.upload["name"], reading, imported, open_branch)


def _needs_branch(store: Store, rig: Rig, matched: Matched) -> bool:
    """Say whether it has work still to do. A plan that has landed may be imported again, and that changes nothing."""
    mission = matched.reading.mission
    is_new = any(not match.row and match.item.state not in FINISHED for match in matched.matches.by_name.values())
    if is_new or store.mission_branches.latest(rig.name, mission):
        return is_new
    return any(row.mission == mission for row in store.rows.open(rig.name))


def _store_plan(session: Session, rig: Rig, matched: Matched, request: Sequence[Remark]) -> None:
    """Store a plan in place of its earlier text."""
    store = session.store
    reading = matched.reading
    known_as = {matched.entry.plan, *matched.earlier_plans}
    replaced = [old for old in store.plans.of(rig.name, reading.mission) if old.path in known_as]
    if not matched.entry.file:
        replaced = [old for old in replaced if _has_half_of(old, reading)]
    beside = matched.beside
    if not (reading.text or beside):
        return
    plan = Plan(rig.name, reading.mission, clean(reading.text), clean(reading.success), tuple(request))
    plan = plan._replace(request=tuple(mission_plans.request_of([*replaced, plan])), path=matched.entry.plan)
    copies = _not_on_trunk(session, rig, beside)
    if replaced and not matched.upload["checkout"] and not beside:  # Only its text has come, so those stay.
        beside = dict.fromkeys(replaced[-1].documents, "")
        copies = {document.path: document.text for document in store.plan_documents.of(replaced[-1])}
    for old in replaced:
        store.plans.delete(old)
    plan = store.plans.add(plan._replace(documents=tuple(beside)))
    for path, text in copies.items():
        store.plan_documents.add(PlanDocument(plan.id, path, clean(text)))


def _has_half_of(old: Plan, reading: Reading) -> bool:
    """Say whether a text that is in no file is an edit of an earlier one, rather than another with its title."""
    if not old.text:
        return True
    try:
        earlier = formats.read(of_text(old.text, "the earlier plan"))
    except BadInput:
        return False
    before, now = ({task.digest for item in one.items for task in item.tasks} for one in (earlier, reading))
    return 2 * len(before & now) >= len(before)


def _not_on_trunk(session: Session, rig: Rig, documents: dict[str, str]) -> dict[str, str]:
    """Return the documents that a seat's worktree would lack, or have in another version."""
    if not documents or not session.context.has_clone(rig):
        return documents
    git = Git(rig.repo)
    tip = git.commit(rig.rules.tip_of(rig.rules.trunk))
    inside = [path for path in documents if not path.startswith("/")]
    committed = file_edits.read(git, tip, inside) if tip else {}
    return {
        path: text
        for path, text in documents.items()
        if path not in committed or committed[path].decode("utf-8-sig", "replace").split() != text.split()
    }
