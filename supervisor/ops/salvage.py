"""Finding work that was put aside."""

from supervisor.host.git.repository import Git
from supervisor.host.git.salvage import SALVAGE
from supervisor.model.errors import RigError
from supervisor.model.text import clean, suggest
from supervisor.ops import OpenTo, operation
from supervisor.session import Session
from supervisor.views.maintenance import RestoredSalvageView, SalvageView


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
    for ref, commit, subject in _repository(session, rig).refs(prefix, "objectname", "subject"):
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
    return sorted(entries, key=lambda entry: entry["at"])


@operation(open_to=OpenTo.SEATS)
def restore(session: Session, name: str, rig: str | None = None, branch: str | None = None) -> RestoredSalvageView:
    """Bring salvaged work back as a new branch, so that no checkout is touched."""
    entries = list_salvaged(session, rig)
    entry = next((entry for entry in entries if name in _names_of(entry)), None)
    if not entry:
        raise RigError(f"Nothing was salvaged as {name}. {suggest(name, (entry['id'] for entry in entries))}")
    git = _repository(session, rig)
    branch = branch or f"salvage/{entry['id']}"
    if git.commit(f"refs/heads/{branch}") != entry["commit"]:
        git.make_branch(branch, entry["commit"])
    return {**entry, "branch": branch}


def _names_of(entry: SalvageView) -> tuple[str, ...]:
    """List what the user may call an entry: its id, its ref, its time stamp, or its commit in full or in short."""
    return entry["id"], entry["ref"], entry["id"].split("/")[-1], entry["commit"], entry["commit"][:7]
