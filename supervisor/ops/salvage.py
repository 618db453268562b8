"""Finding work that was put aside."""

from pathlib import Path

from supervisor.host.git.repository import Git
from supervisor.host.git.salvage import SALVAGE
from supervisor.model.errors import RigError
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.text import clean, iso, suggest
from supervisor.ops import OpenTo, operation
from supervisor.session import Session
from supervisor.views.maintenance import RestoredSalvageView, SalvageView
from supervisor.views.races import builder_of
from supervisor.work.row_access import is_hidden


def _repository(session: Session, rig: str | None) -> Git:
    """Return the repository to look in. The refs are the record, so they can still be found after `rig remove`."""
    here = session.repo()
    if rig and not session.store.rigs.get(rig) and session.home.clone(rig).is_dir():
        return Git(session.home.clone(rig))
    if here and not rig and not session.caller:
        return Git(here)
    return Git(session.require_clone(session.rig(rig)).repo)


@operation(open_to=OpenTo.SEATS)
def list_salvaged(session: Session, rig: str | None = None) -> list[SalvageView]:
    """List the salvaged work, oldest first."""
    entries: list[SalvageView] = []
    prefix = f"{SALVAGE}/{rig}" if rig else SALVAGE
    git = _repository(session, rig)
    for ref, commit, subject in git.refs(prefix, "objectname", "subject"):
        name = ref.removeprefix(f"{SALVAGE}/")
        parts = name.split("/")
        if len(parts) == 3:
            rig_name, seat, stamp = parts
            at = f"{stamp[:4]}-{stamp[4:6]}-{stamp[6:8]}T{stamp[9:11]}:{stamp[11:13]}:{stamp[13:15]}Z"
            entries.append(
                {
                    "id": name,
                    "ref": ref,
                    "rig": rig_name,
                    "seat": f"{seat}@{rig_name}",
                    "commit": commit,
                    "at": at,
                    "summary": clean(subject),
                }
            )
    entries += _lost_attempts(session, git, rig)
    return sorted(entries, key=lambda entry: entry["at"])


def _lost_attempts(session: Session, git: Git, name: str | None) -> list[SalvageView]:
    """List the attempts that did not win. Each is still on its branch, here or on the remote that the hosts share."""
    entries: list[SalvageView] = []
    for rig in session.store.rigs.all():
        if name not in (None, rig.name) or Path(rig.repo) != git.path:
            continue
        for attempt in session.store.rows.lost_attempts(rig.name):
            commit = _latest_work(session, git, rig, attempt)
            if commit and not is_hidden(session, attempt):
                entries.append(_entry_of(attempt, commit))
    return entries


def _latest_work(session: Session, git: Git, rig: Rig, attempt: Row) -> str | None:
    """Return an attempt's latest commit, unless it has made none. What is uncommitted here has an entry of its own."""
    if session.context.sharing.is_elsewhere(rig, attempt):
        commit = attempt.checkpoint.files or attempt.checkpoint.tip
    else:
        commit = git.commit(f"refs/heads/{attempt.branch}")
    return None if commit == attempt.landing.began_on else commit


def _entry_of(attempt: Row, commit: str) -> SalvageView:
    return {
        "id": f"{attempt.rig}/attempt/{attempt.id}",
        "ref": f"refs/heads/{attempt.branch}",
        "rig": attempt.rig,
        "seat": builder_of(attempt) or "",
        "commit": commit,
        "at": iso(attempt.moved_at),
        "summary": f"An attempt at row {attempt.attempt_of} ({attempt.reason})",
    }


@operation(open_to=OpenTo.SEATS)
def restore(session: Session, name: str, rig: str | None = None, branch: str | None = None) -> RestoredSalvageView:
    """Bring salvaged work back as a new branch, so that no checkout is touched."""
    entries = list_salvaged(session, rig)
    entry = next((entry for entry in entries if name in _names_of(entry)), None)
    if not entry:
        raise RigError(f"Nothing was salvaged as {name}. {suggest(name, (entry['id'] for entry in entries))}")
    git = _repository(session, rig)
    for attempt in session.store.rows.lost_attempts(entry["rig"]):
        if entry["ref"] == f"refs/heads/{attempt.branch}":
            session.context.sharing.receive(session.context.rig(attempt.rig), attempt)
    branch = branch or f"salvage/{entry['id']}"
    if git.commit(f"refs/heads/{branch}") != entry["commit"]:
        git.make_branch(branch, entry["commit"])
    return {**entry, "branch": branch}


def _names_of(entry: SalvageView) -> tuple[str, ...]:
    """List what the user may call an entry: its id, its ref, its time stamp, or its commit in full or in short."""
    return entry["id"], entry["ref"], entry["id"].split("/")[-1], entry["commit"], entry["commit"][:7]
