"""Making a row of a plain request, when its seat must stop and ask. The work can then be blocked like any other."""

from supervisor.context import Context
from supervisor.host.git import switching
from supervisor.model.remarks import RemarkKind
from supervisor.model.rigs import Rig, RigKind
from supervisor.model.rows import Row
from supervisor.model.seats import Seat
from supervisor.seats import guard_policy, screening, workspace
from supervisor.work import assign, remarks
from supervisor.work.transitions import file_row


def adopt(context: Context, rig: Rig, seat: Seat) -> Row | None:
    """Give a builder that owns no row a row for what it is doing, on a branch that starts at its head."""
    store = context.store
    if rig.kind != RigKind.TEAM or guard_policy.read_only(seat, None):
        return None
    with workspace.lock(context, seat):
        seat = context.seat(seat.name)
        tree = workspace.of(rig, seat)
        if seat.checkout or not tree.exists() or not tree.branch():
            return None
        heard = remarks.all_heard_by(store, seat)
        requests = [remark for remark in heard if remark.kind == RemarkKind.REQUEST]
        if not requests and not workspace.has_own_work(rig, tree):
            return None
        request = requests[-1].text if requests else f"Finish what {seat.local_name} has begun"
        title = " ".join(screening.without_secrets(context, rig, request.partition("\n")[0]).split())[:200]
        fork = tree.fork_point(workspace.trunk_tip(rig), tree.head())
        with store.transaction():
            row = file_row(store, rig, title, "", actor=seat.name, assignee=seat.name, fork=fork)
            branch = assign.free_branch(tree.repo, row)
            row = store.rows.update(row, branch=branch)
            remarks.attach(store, row, heard)
            if requests:
                store.usage.charge(row, seat.name, requests[0].at)
            store.seats.update(seat, checkout=row.id, detached=False, has_unsubmitted_work=False)
            switching.start_branch(tree, branch)
    return assign.assign_to_seat(context, row, seat, lambda: True, pulled=True) or row
