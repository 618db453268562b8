"""Following a branch that rows land on to its new name."""

from supervisor.context import Context
from supervisor.host.git import branches
from supervisor.host.git.repository import Git
from supervisor.inbox import asks
from supervisor.model.asks import AskState
from supervisor.model.rigs import Rig
from supervisor.model.rows import Fault
from supervisor.seats import guard_policy

PAGE = 500


def new_name(rig: Rig, base: str) -> str | None:
    """Return the new name of a branch that has been renamed. With `land.push`, only the remote's branch counts."""
    git = Git(rig.repo)
    if git.commit(rig.rules.tip_of(base)):
        return None
    name = branches.renamed_to(git, base)
    return name if name and git.commit(rig.rules.tip_of(name)) else None


def trunk_now(rig: Rig) -> str:
    """Return the trunk's name, following a rename."""
    return new_name(rig, rig.rules.trunk) or rig.rules.trunk


def follow(context: Context, name: str) -> bool:
    """Follow the trunk and the open rows' bases. Returns whether any had been renamed."""
    rig = context.rig(name)
    followed = False
    bases = {rig.rules.trunk, *(row.base for row in context.store.rows.open(name))}
    for base in bases | {branch.name for branch in context.store.mission_branches.open(name)}:
        new = new_name(rig, base)
        if new:
            _rename(context, name, base, new)
            followed = True
    return followed


def follow_setting(context: Context, rig: Rig, trunk: str) -> None:
    """At `rig up`, move the rows of a trunk that is gone to the new trunk, whatever the reflog says."""
    if trunk != rig.rules.trunk and not Git(rig.repo).has_branch(rig.rules.trunk):
        _rename(context, rig.name, rig.rules.trunk, trunk)


def _rename(context: Context, name: str, old: str, new: str) -> None:
    store = context.store
    with store.transaction():
        rig = context.rig(name)
        rules = rig.rules._replace(trunk=new) if rig.rules.trunk == old else rig.rules
        broken_trunks = {new if base == old else base: breakage for base, breakage in rig.broken_trunks.items()}
        rig = store.rigs.update(rig, rules=rules, broken_trunks=broken_trunks)
        for branch in store.mission_branches.open(name):
            if branch.name == old:
                store.mission_branches.update(branch, name=new)
        cursor = 0
        while rows := store.rows.after(cursor, PAGE, rig=name, base=old):
            for row in rows:
                store.rows.update(row, base=new, last_error="")
                ask = store.asks.get(row.blocked.on_ask) if row.problems.fault == Fault.BASE_MISSING else None
                if ask and ask.state == AskState.OPEN:
                    asks.close(store, ask, None)
            cursor = rows[-1].id
        store.log("trunk.renamed", rig, old=old, new=new)
    for seat in store.seats.all(name):
        if seat.launch and context.runs(seat):
            guard_policy.write(context, rig, seat)  # The guard keeps seats off the trunk by its name.
