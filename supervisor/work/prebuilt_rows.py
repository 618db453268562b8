"""Rows whose commits rig has made itself. They need no builder, and are reviewed like any other."""

from supervisor.host.git.repository import Git
from supervisor.model.names import SUPERVISOR
from supervisor.model.rows import Row
from supervisor.rules.transitions import Move
from supervisor.store.store import Store
from supervisor.work.assign import free_branch
from supervisor.work.transitions import move


def submit(store: Store, git: Git, row: Row, head: str, notes: dict[str, str]) -> Row:
    """Take a new row past its build. Call it in a transaction."""
    branch = free_branch(git, row)
    git.make_branch(branch, head)
    scope_claim = store.rows.highest_scope_claim(row.rig) + 1
    row = move(store, row, Move.START, SUPERVISOR, branch=branch, authors=(SUPERVISOR,), scope_claim=scope_claim)
    return move(store, row, Move.ADVANCE, SUPERVISOR, head=head, notes=notes)
