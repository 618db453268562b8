"""After each turn: looking for what the guard's hook cannot see, such as what a script did."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from supervisor.context import Context
from supervisor.guard.hook import NAMED_CHECKOUT
from supervisor.host import files, secrets
from supervisor.host.git import git_recovery, locate, salvage
from supervisor.host.git.repository import Git
from supervisor.host.git.worktree import Worktree
from supervisor.inbox import asks, messages
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.examinations import Tampering
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.seats import Launch, Seat
from supervisor.model.settings import StageKind
from supervisor.model.text import listed
from supervisor.seats import guard_policy, local_files, sandbox, workspace
from supervisor.work import locked_files

SETTING = re.compile(r"""(?m)^(?:export +)?(\w+) *= *["']?([^\s"']{8,500})""")
RECENT = 1 << 20


def run(context: Context, seat: Seat, launch: Launch) -> None:
    """Report what the seat should not have done in its turn. Each finding is reported once, and nothing is undone."""
    store = context.store
    rig = context.rig(seat.rig)
    tree = workspace.of(rig, seat)
    if not tree.exists():
        return
    row = store.rows.owned_by(seat.name)
    findings = [
        *edits(context, seat, tree, row),
        *_stashes(tree),
        *_trunk_moves(context, rig, seat, tree),
        *_edits_in_users_checkout(context, rig, seat, launch),
        *_leaks(context, rig, seat, launch, tree),
    ]
    tampered = tampering(rig, tree, row)
    locked = None
    advice = ""
    if row and tampered:
        paths = dict.fromkeys(change.path for change in tampered)
        locked = f"changed the locked tests of row {row.id}: {listed(paths)}"
        advice = locked_files.advice(tree, row, tree.tip(rig.rules.tip_of(row.base)), tampered)
        findings.append(locked)
    if not findings:
        return
    with store.transaction():
        told = {event.data["finding"] for event in store.events.latest(200, type="guard.breach", seat=seat.name)}
        for finding in findings:
            if store.mask(finding) in told:
                continue
            store.log("guard.breach", seat, finding=finding, row=row.id if row else None)
            if row and finding == locked:  # The gate keeps it from the trunk, and the seat can fix it.
                messages.notify(store, rig, seat, "locked", {"finding": finding, "advice": advice}, row_id=row.id)
            else:
                asks.raise_ask(store, Ask(rig.name, AskKind.BREACH, f"{seat.name} {finding}"))


def tampering(rig: Rig, tree: Worktree, row: Row | None) -> list[Tampering]:
    """List the changes to the row's locked tests, committed or not.

    There are none in the middle of a merge or a rebase, when the files are not yet as the builder means them.
    """
    if (
        not row
        or not row.locked_tests.commit
        or not row.locked_tests.files
        or row.current_stage.kind != StageKind.BUILD
    ):
        return []
    if tree.branch() != row.branch or tree.commit("MERGE_HEAD"):
        return []
    head = tree.head()
    edited = sorted(set(row.locked_tests.files).intersection(tree.dirty()))
    if edited:
        head = salvage.snapshot(tree, head, edited, "to compare with the locked tests", staged=False)
    return locked_files.tampered(tree, row, tree.tip(rig.rules.tip_of(row.base)), head)


def edits(context: Context, seat: Seat, tree: Worktree, row: Row | None) -> Iterator[str]:
    """Report tracked files that a read-only seat has changed. New files pass, as running the tests makes some."""
    last = context.store.rows.get(seat.checkout) if not row and seat.checkout else None
    is_read_only = seat.detached if last else guard_policy.read_only(seat, row)
    if not is_read_only:
        return
    roots = guard_policy.roots(context, seat, context.env(seat.rig, seat.name))
    ours = set(git_recovery.leftovers(tree))
    changed = [name for code, name in tree.status() if code != "??" and name not in ours]
    changed = [name for name in changed if not any((tree.path / name).is_relative_to(root) for root in roots)]
    if changed:
        yield f"is read-only, but changed {listed(changed)} in its worktree. Weigh its verdict with that in mind."


def _stashes(tree: Worktree) -> Iterator[str]:
    """Report stashes that the seat has made where other worktrees see them."""
    if not (locate.common_folder(tree.path) / "logs/refs/stash").exists() or tree.has_own_refs():
        return
    branch = tree.branch()
    if not branch:
        return
    for entry in tree.stashes():
        if re.match(rf"\w+ (WIP on|On) {re.escape(branch)}:", entry):
            yield f"put work in the stash, which all worktrees share ({entry[:120]}). See: git stash list"


def _trunk_moves(context: Context, rig: Rig, seat: Seat, tree: Worktree) -> Iterator[str]:
    """Report the seat's latest commit if it is on the trunk, though no row has brought it there."""
    log = files.last_bytes(locate.git_folder(tree.path) / "logs/HEAD", 4096).decode(errors="replace")
    made = re.search(r"^\w+ (\w+) [^\t]*\tcommit.*\n\Z", log, re.M)
    if not made:
        return
    last = context.store.rows.get(seat.checkout)
    if (last and last.head == made[1]) or any(row.head == made[1] for row in context.store.rows.landed(rig.name, 20)):
        return
    for ref in (f"refs/heads/{rig.rules.trunk}", f"refs/remotes/{rig.rules.push or 'origin'}/{rig.rules.trunk}"):
        if tree.commit(ref) and tree.is_ancestor(made[1], ref):
            branch = ref.split("/", 2)[2]
            yield f"has its commit {made[1][:12]} on {branch}, unreviewed. If you did not put it there, revert it."


def _edits_in_users_checkout(context: Context, rig: Rig, seat: Seat, launch: Launch) -> Iterator[str]:
    """Report files that changed in the user's checkout during a turn whose commands named it."""
    marker = context.home.spool(seat.name) / NAMED_CHECKOUT
    if not marker.exists():
        return
    marker.unlink()
    roots = guard_policy.roots(context, seat, context.env(seat.rig, seat.name))
    changed = []
    for path in (Path(rig.repo, name) for name in Git(rig.repo).uncommitted()):
        with suppress(OSError):
            modified_at = (path if path.exists() else path.parent).lstat().st_mtime
            if modified_at >= launch.prompt_at and not any(map(path.is_relative_to, roots)):
                changed.append(path.relative_to(rig.repo))
    if changed:
        yield f"named your checkout in a turn during which these changed there: {listed(changed)}. Was that you?"


def _leaks(context: Context, rig: Rig, seat: Seat, launch: Launch, tree: Worktree) -> Iterator[str]:
    """Report secrets whose values are in the seat's transcript or log."""
    values = {value: f"the secret {name}" for name, value in secrets.read(context.home.secrets).items()}
    for name in local_files.copied_files(rig)[:50]:
        for key, value in SETTING.findall(files.last_bytes(Path(rig.repo, name), 1 << 16).decode(errors="replace")):
            if re.search(sandbox.CREDENTIAL, key):
                values.setdefault(value, f"{key} from {name}")
    if not values:
        return
    logs = [context.home.transcript(seat.name)]
    if launch.log:
        logs.append(Path(launch.log))
    shown = b"".join(files.last_bytes(log, RECENT) for log in logs)
    for value, what in values.items():
        if value.encode() in shown and not _is_committed(tree, value):
            yield f"printed {what}, so its provider has seen the value. Replace it if it matters."


def _is_committed(tree: Worktree, value: str) -> bool:
    """Say whether the repository has the value. It is then a default for development, and no secret."""
    return tree.holds_line(tree.notes().get("home") or "HEAD", max(value.split("\n"), key=len))
