"""Finding work that was put aside."""

from supervisor.host.git.repository import Git
from supervisor.host.git.salvage import SALVAGE
from supervisor.model.errors import RigError
from supervisor.model.text import clean, suggest
from supervisor.ops import OpenTo, operation
from supervisor.session import Session
from supervisor.views.maintenance import RestoredSalvageView, SalvageView


def _repository(session: Session, rig: str | None) -> Git:
    """The refs are the record, so they can still be found after `rig remove`."""
    here = session.repo()
    if rig and not session.store.rigs.get(rig) and session.home.clone(rig).is_dir():
        return Git(session.home.clone(rig))
    return Git(here if here and not rig and not session.caller else session.require_clone(session.rig(rig)).repo)


@operation(open_to=OpenTo.SEATS)
def list_salvaged(session: Session, rig: str | None = None) -> list[SalvageView]:
    found: list[SalvageView] = []
    for ref, commit, subject in _repository(session, rig).refs(
        f"{SALVAGE}/{rig}" if rig else SALVAGE, "objectname", "subject"
    ):
        name = ref.removeprefix(f"{SALVAGE}/")
        parts = name.split("/")
        if len(parts) == 3:
            owner, seat, stamp = parts
            at = f"{stamp[:4]}-{stamp[4:6]}-{stamp[6:8]}T{stamp[9:11]}:{stamp[11:13]}:{stamp[13:15]}Z"
            found.append(
                {
                    "id": name,
                    "ref": ref,
                    "rig": owner,
                    "seat": f"{seat}@{owner}",
                    "commit": commit,
                    "at": at,
                    "summary": clean(subject),
                }
            )
    return sorted(found, key=lambda entry: entry["at"])


@operation(open_to=OpenTo.SEATS)
def restore(session: Session, name: str, rig: str | None = None, branch: str | None = None) -> RestoredSalvageView:
    """As a new branch, so that no checkout is touched."""
    entries = list_salvaged(session, rig)
    entry = next(
        (e for e in entries if name in (e["id"], e["ref"], e["id"].split("/")[-1], e["commit"], e["commit"][:7])), None
    )
    if not entry:
        raise RigError(f"Nothing was salvaged as {name}. {suggest(name, (entry['id'] for entry in entries))}")
    git = _repository(session, rig)
    branch = branch or f"salvage/{entry['id']}"
    if git.commit(f"refs/heads/{branch}") != entry["commit"]:
        git.make_branch(branch, entry["commit"])
    return {**entry, "branch": branch}
