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
from supervisor.model.text import accept
from supervisor.ops import OpenTo, operation
from supervisor.seats import guard_policy
from supervisor.session import Session
from supervisor.views.asks import AskView, ask_view
from supervisor.views.guard import GuardVerdictView, RevokedView

CHECKS = {"command": verdicts.command, "read": verdicts.read, "write": verdicts.write}


def _for_anyone(session: Session, folder: Path, named: str | None) -> Policy:
    """What a builder would be held to, if the checkout that the caller stands in were its worktree."""
    from supervisor.teams import extra_seats  # Late, as it loads the team file's schema.

    repo = session.repo()
    home = session.home
    rules = next((rig.rules for rig in session.store.rigs.all() if rig.repo == str(repo)), None)
    if named:
        rules = session.rig(named).rules
    rules = rules or (extra_seats.empty_rig(session).rules if repo else None)
    root = str(next((above for above in (folder, *folder.parents) if (above / ".git").exists()), folder))
    guard = {key: list(getattr(rules.guard, key)) for key in ("protect", "allow", "commands")} if rules else {}
    return Policy(
        root,
        home=str(Path.home().resolve()),
        writable=[root, os.path.realpath("/tmp")],
        fenced=[str(home.root), str(Path.home().resolve()), f"{root}/.git"],
        trunks=[rules.trunk] if rules else [],
        vaults=[str(home.secrets), str(home.machine)],
        secrets=sorted(secrets.read(home.secrets)),
        variables={"HOME": str(Path.home()), "RIG_HOME": str(home.root)},
        protect=guard.get("protect"),
        allow=guard.get("allow"),
        commands=guard.get("commands"),
    )


@operation(open_to=OpenTo.SEATS)
def check(
    session: Session, kind: str, subject: str, folder: str, seat: str | None, rig: str | None
) -> GuardVerdictView:
    """`folder` is the caller's own. The human's question about a seat is put from that seat's worktree."""
    found = session.seat(seat, rig) if seat else session.caller
    if found:
        session.require_of(rig, found.name, found.rig)
        policy = Policy(**guard_policy.policy(session.context, session.context.rig(found.rig), found))
        folder = (
            folder if found.name == session.actor or Path(folder).is_relative_to(found.worktree) else found.worktree
        )
    else:
        policy = _for_anyone(session, Path(folder), rig)
    reason = CHECKS[kind](policy, subject, folder)
    return {"allowed": reason is None, "reason": reason, "seat": found.name if found else None}


@operation(open_to=OpenTo.SEATS)
def ask(session: Session, folder: str, reason: str) -> AskView:
    store = session.store
    seat = session.require_seat("guard ask")
    path = Path(folder).resolve()
    rig = session.context.rig(seat.rig)
    reason = accept(reason, "reason", limit=2000)
    path = path.parent if path.is_file() else path
    user = Path(session.context.env(rig.name).get("HOME", "/")).resolve()
    own = path.is_relative_to(seat.worktree)
    if any(whole.is_relative_to(path) for whole in (user, Path(rig.repo), session.home.root)):
        raise RigError(f"{path} is too wide. Ask for the narrowest folder that holds what you must write.")
    if path.is_relative_to(session.home.root) and not own:
        raise RigError(f"{path} belongs to rig or to another seat, and is never granted. Use $RIG_SCRATCH instead.")
    if not verdicts.write(Policy(**guard_policy.policy(session.context, rig, seat)), str(path / "any"), seat.worktree):
        raise RigError(f"You may already write in {path}. Carry on.")
    with store.transaction():
        mine = [one for one in store.asks.open(rig.name) if one.seat == seat.name]
        same = [one for one in mine if one.subject == str(path)]
        if same:
            return ask_view(same[0])
        if len(mine) >= asks.MAX_OPEN:
            raise RigError(f"You already have {len(mine)} asks open. End your turn and wait for the answers.")
        row = store.rows.owned_by(seat.name)
        text = f"{seat.name} asks to write in {path}, because: {reason}"
        question = Ask(
            rig.name, AskKind.FOLDER, text, seat=seat.name, row_id=row.id if row else None, subject=str(path)
        )
        return ask_view(asks.raise_ask(store, question, seat.name))


@operation("take back a folder")
def revoke(session: Session, seat: str, rig: str | None) -> RevokedView:
    with session.store.transaction():
        found = session.seat(seat, rig)
        if found.granted:
            guard_policy.set_granted(session.context, session.context.rig(found.rig), found, (), session.actor)
    return {"seat": found.name, "revoked": list(found.granted)}
