"""Asking the guard by hand, and asking the human for a folder."""

import os
from pathlib import Path

from supervisor.guard import verdicts
from supervisor.guard.policy import Policy
from supervisor.host import secrets
from supervisor.inbox import asks
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.errors import RigError
from supervisor.model.rigs import Rig
from supervisor.model.seats import Seat
from supervisor.model.settings import RigSettings
from supervisor.model.text import accept
from supervisor.ops import OpenTo, operation
from supervisor.seats import guard_policy
from supervisor.session import Session
from supervisor.views.asks import AskView, ask_view
from supervisor.views.guard import GuardVerdictView, RevokedView

# The late import keeps pydantic and git out of `rig guard check`, which a CLI may run before every tool call.

CHECKS = {"command": verdicts.command, "read": verdicts.read, "write": verdicts.write}


def _rules_here(session: Session, named: str | None) -> RigSettings | None:
    """Return the settings of the named rig, or else of this repository's rig or team file."""
    if named:
        return session.rig(named).rules
    repo = session.repo()
    if not repo:
        return None
    for rig in session.store.rigs.all():
        if rig.repo == str(repo):
            return rig.rules
    from supervisor.teams import extra_seats

    return extra_seats.empty_rig(session).rules


def _policy_without_seat(session: Session, folder: Path, named: str | None) -> Policy:
    """Return the policy that a builder would have, if the caller's checkout were its worktree."""
    home = session.home
    rules = _rules_here(session, named)
    root = str(next((above for above in (folder, *folder.parents) if (above / ".git").exists()), folder))
    guard = rules.guard if rules else None
    return Policy(
        root,
        home=str(Path.home().resolve()),
        writable=[root, os.path.realpath("/tmp")],
        fenced=[str(home.root), str(Path.home().resolve()), f"{root}/.git"],
        trunks=[rules.trunk] if rules else [],
        vaults=[str(home.secrets), str(home.machine)],
        secrets=sorted(secrets.read(home.secrets)),
        variables={"HOME": str(Path.home()), "RIG_HOME": str(home.root)},
        protect=list(guard.protect) if guard else None,
        allow=list(guard.allow) if guard else None,
        commands=list(guard.commands) if guard else None,
    )


@operation(open_to=OpenTo.SEATS)
def check(
    session: Session, kind: str, subject: str, folder: str, seat: str | None, rig: str | None
) -> GuardVerdictView:
    """Say whether the guard would allow a command, a read or a write.

    `folder` is the caller's own. The user's question about a seat is put from that seat's worktree.
    """
    target = session.seat(seat, rig) if seat else session.caller
    if target:
        session.require_of(rig, target.name, target.rig)
        policy = Policy(**guard_policy.policy(session.context, session.context.rig(target.rig), target))
        if target.name != session.actor and not Path(folder).is_relative_to(target.worktree):
            folder = target.worktree
    else:
        policy = _policy_without_seat(session, Path(folder), rig)
    reason = CHECKS[kind](policy, subject, folder)
    return {"allowed": reason is None, "reason": reason, "seat": target.name if target else None}


@operation(open_to=OpenTo.SEATS)
def ask(session: Session, folder: str, reason: str) -> AskView:
    """Ask the user for permission to write in a folder."""
    store = session.store
    seat = session.require_seat("guard ask")
    path = Path(folder).resolve()
    rig = session.context.rig(seat.rig)
    reason = accept(reason, "reason", limit=2000)
    path = path.parent if path.is_file() else path
    _require_grantable(session, rig, seat, path)
    with store.transaction():
        open_asks = [other for other in store.asks.open(rig.name) if other.seat == seat.name]
        duplicates = [other for other in open_asks if other.subject == str(path)]
        if duplicates:
            return ask_view(duplicates[0])
        if len(open_asks) >= asks.MAX_OPEN:
            raise RigError(f"You already have {len(open_asks)} asks open. End your turn and wait for the answers.")
        row = store.rows.owned_by(seat.name)
        text = f"{seat.name} asks to write in {path}, because: {reason}"
        question = Ask(
            rig.name, AskKind.FOLDER, text, seat=seat.name, row_id=row.id if row else None, subject=str(path)
        )
        return ask_view(asks.raise_ask(store, question, seat.name))


def _require_grantable(session: Session, rig: Rig, seat: Seat, path: Path) -> None:
    user_home = Path(session.context.env(rig.name).get("HOME", "/")).resolve()
    if any(folder.is_relative_to(path) for folder in (user_home, Path(rig.repo), session.home.root)):
        raise RigError(f"{path} is too wide. Ask for the narrowest folder that holds what you must write.")
    if path.is_relative_to(session.home.root) and not path.is_relative_to(seat.worktree):
        raise RigError(f"{path} belongs to rig or to another seat, and is never granted. Use $RIG_SCRATCH instead.")
    policy = Policy(**guard_policy.policy(session.context, rig, seat))
    refusal = verdicts.write(policy, str(path / "any"), seat.worktree)
    if not refusal:
        raise RigError(f"You may already write in {path}. Carry on.")


@operation("take back a folder")
def revoke(session: Session, seat: str, rig: str | None) -> RevokedView:
    """Take back every folder that a seat was granted."""
    with session.store.transaction():
        target = session.seat(seat, rig)
        if target.granted:
            guard_policy.set_granted(session.context, session.context.rig(target.rig), target, (), session.actor)
    return {"seat": target.name, "revoked": list(target.granted)}
