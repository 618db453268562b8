"""Landing a row at once, for tests that are about what comes afterwards."""

from supervisor.rules.transitions import Move
from supervisor.work.transitions import move


def land(desk, number, files=None, *, head=None, squash=False):
    """Merge these files, or this commit, into main as the row. Return its number."""
    world = desk.world
    fork = world.git("rev-parse", "main")
    if not head:
        world.git("switch", "-q", "--detach")
        world.commit(files)
        head = world.git("rev-parse", "HEAD")
        world.git("switch", "-q", "main")
    if squash:
        world.git("merge", "-q", "--squash", head)
        world.git("commit", "-qm", f"Row {number}")
    else:
        world.git("merge", "-q", "--no-ff", "-m", f"Merge row {number}", head)
    row = desk.store.rows.update(desk.row(number), stage="land", head=head, fork=fork)
    move(desk.store, row, Move.DIVERT, "rig", to="done", merged=world.git("rev-parse", "main"))
    return number
