"""Bringing a store that may be a backup, or new, up to what git and tmux show has happened.

Each step acts only on evidence, so a store that is up to date is left as it is.
"""

import re
from contextlib import suppress
from typing import NamedTuple

from supervisor.context import Context
from supervisor.host import processes
from supervisor.host.git import branches
from supervisor.host.git.repository import Git
from supervisor.host.git.runner import GitError
from supervisor.host.git.survival import Survival
from supervisor.host.tmux import Pane, Tmux, TmuxError
from supervisor.inbox import asks
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.names import SUPERVISOR
from supervisor.model.proofs import ProofKind
from supervisor.model.rigs import Rig, RigKind
from supervisor.model.rows import Row, RowState
from supervisor.model.seats import Seat
from supervisor.model.text import listed
from supervisor.rules.transitions import Move
from supervisor.seats import stopping, workspace
from supervisor.store.store import Store
from supervisor.work import branch_renames, trailers
from supervisor.work.transitions import find, move

MOST_LANDINGS = 2000


class _Landing(NamedTuple):
    commit: str
    at: int
    number: int
    identity: str  # Empty if a release that wrote no Rig-Id made it.
    message: str

    def is_by(self, rig: Rig) -> bool:
        return self.at >= int(rig.created_at) and bool(re.search(rf"(?m)^Rig-\w+: \S+@{rig.name}$", self.message))

    def is_of(self, rig: Rig, row: Row) -> bool:
        if self.identity:
            return self.identity == trailers.identity(row)
        subject = self.message.partition("\n")[0]
        same = self.number == row.id and subject.endswith(row.summary)
        return same and self.at >= int(row.created_at) and self.is_by(rig)


def run(context: Context) -> list[int]:
    """Returns the rows that turned out to have landed."""
    _end_unknown_launches(context)
    landed = []
    counted = context.store.database.last_id("rows")
    for rig in context.store.rigs.all(RigKind.TEAM):
        if context.leads(rig) and context.has_clone(rig):
            with suppress(GitError):  # Such as a repository that has moved. `rig up` comes here again.
                branch_renames.follow(context, rig.name)
                landed += _catch_up(context, context.rig(rig.name), counted)
    return landed


def end_pane(tmux: Tmux, pane: Pane) -> None:
    """End a seat's agent and all that it started, by their tags alone."""
    processes.end(processes.family(stopping.TAG, pane.launch, None if pane.dead else pane.pid))
    tmux.close(pane)


def _end_unknown_launches(context: Context) -> None:
    """Nothing that such an agent reports would be heard. A launch is stored before its pane is made."""
    if context.is_shared or not context.home.machine.exists():  # On a shared store, strays.py sees to them.
        return
    with suppress(TmuxError):
        for pane in context.tmux.panes():
            if pane.launch and not context.store.launches.get(pane.launch):
                end_pane(context.tmux, pane)


def _catch_up(context: Context, rig: Rig, counted: int) -> list[int]:
    store = context.store
    git = Git(rig.repo)
    landed = []
    rows = store.rows.open(rig.name)
    landings = {base: _landings(git, rig.rules.tip_of(base)) for base in {rig.rules.trunk, *(r.base for r in rows)}}
    for row in rows:
        own = [one.commit for one in landings[row.base] if one.number == row.id and one.is_of(rig, row)]
        if own and _is_news(store, git, rig, row, own[-1]):  # The oldest, of which the others are rewrites.
            _finish(store, rig, row, own[-1])
            landed.append(row.id)
    cut = {
        ref.removeprefix("refs/heads/"): int(at)
        for ref, at in git.refs(f"refs/heads/rig/{rig.name}/row", "committerdate:unix")
    }
    _skip_used_numbers(store, git, rig, counted, landings[rig.rules.trunk], cut)
    _match_worktrees(context, rig, cut)
    return landed


def _landings(git: Git, ref: str) -> list[_Landing]:
    """Newest first, with those that a rewrite has taken off the branch."""
    tip = git.commit(ref)
    if not tip:
        return []
    options = (f"-{MOST_LANDINGS}", "--no-show-signature", "--basic-regexp", "--grep=^ *Rig-Row: ")
    found = []
    for entry in git.paths("log", *options, "--format=%H %ct %B", tip, *branches.abandoned_tips(git, ref, tip), "--"):
        commit, at, message = entry.split(" ", 2)
        # A squash may have gathered several rows' messages.
        for number, rest in re.findall(r"(?m)^ *Rig-Row: (\d{1,9})$((?:\n *Rig-(?!Row)\w+: .*)*)", message):
            identity = re.search(r"Rig-Id: (\w+)", rest)
            found.append(_Landing(commit, int(at), int(number), identity[1] if identity else "", message))
    return found


def _is_news(store: Store, git: Git, rig: Rig, row: Row, commit: str) -> bool:
    """Whether this is a landing that neither the train nor the row's pull request will bring to light."""
    if row.pull.number:
        return False
    if not any(proof.kind == ProofKind.MERGE and proof.code == commit for proof in store.proofs.of(row.id)):
        return True
    ref = rig.rules.tip_of(row.base)
    branch = Survival(git, ref, git.tip(ref))
    if branch.reaches(commit):
        return commit != row.landing.merged
    return branch.has(commit, trailers.identity_line(row))  # If not, the move was taken back at once.


def _finish(store: Store, rig: Rig, row: Row, commit: str) -> None:
    reason = f"landed on {rig.rules.onto(row.base)} as {commit[:12]}"
    with store.transaction():
        row = find(store, row.id)
        if row.finished:
            return
        row = store.rows.update(row, sealed=False)
        if row.state == RowState.DRAFT:
            row = move(store, row, Move.READY, SUPERVISOR)
        row = move(store, row, Move.DIVERT, SUPERVISOR, reason, to=RowState.DONE, reason=reason, merged=commit)
        unwitnessed = bool(rig.rules.witness.on and row.mission)
        store.rows.update(row, stage=row.stages[-1].name, holds=(), unwitnessed=unwitnessed)


def _skip_used_numbers(
    store: Store, git: Git, rig: Rig, counted: int, landings: list[_Landing], cut: dict[str, int]
) -> None:
    """Rows that were made after the backup keep their numbers, and the user is told where their work is."""
    landed = {one.number for one in landings if one.is_by(rig)}
    numbers = {branch: re.fullmatch(r"(\d{1,9})(-\d+)?", branch.rpartition("/")[2]) for branch in cut}
    unknown = {
        branch: int(found[1])
        for branch, found in numbers.items()
        if found and int(found[1]) > counted and cut[branch] >= int(rig.created_at)
    }
    highest = max([0, *landed, *unknown.values()])
    if highest <= counted:
        return
    trunk = rig.rules.tip_of(rig.rules.trunk)
    waiting = [branch for branch, number in unknown.items() if number not in landed and git.changed(trunk, branch)]
    with store.transaction():
        store.database.last_id("rows", max(highest, store.database.last_id("rows")))
        if waiting:
            text = (
                f"The store is older than the rows that these branches were cut for: {listed(waiting, 40)}. Their work "
                "has not landed. Queue each row again, and name its branch in the body. Then answer `seen`."
            )
            asks.raise_ask(store, Ask(rig.name, AskKind.FAULT, text))


def _branch_of(rig: Rig, seat: Seat) -> str:
    """Return the branch in a seat's worktree. It is empty if there is none, or no worktree."""
    with suppress(GitError):
        return workspace.of(rig, seat).branch() or ""
    return ""


def _match_worktrees(context: Context, rig: Rig, cut: dict[str, int]) -> None:
    """Give rows the branches that were cut for them since, and free those whose seats have gone on to other work."""
    store = context.store
    with store.transaction():  # Worktrees are read inside it, so that no row is handed over in between.
        for row in store.rows.open(rig.name):
            branch = f"rig/{rig.name}/row/{row.id}"
            if not row.branch and branch in cut and not store.assignments.of(row.id) and _was_cut_for(rig, row, branch):
                store.log("row.mended", store.rows.update(row, branch=branch), code="branch-found")
        for seat in filter(context.runs, store.seats.all(rig.name)):
            branch = _branch_of(rig, seat)
            held = store.rows.owned_by(seat.name)
            if held and branch.startswith(f"rig/{rig.name}/") and branch != held.branch:
                move(store, held, Move.RELEASE, SUPERVISOR, "its seat's worktree had gone on to other work")
                held = None
            if not held and (begun := store.rows.on_branch(rig.name, branch)) and seat.checkout is None:
                # The seat is then tidied as after any row, which carries its uncommitted files on with the row.
                store.seats.update(seat, checkout=begun.id, detached=False, has_unsubmitted_work=False)


def _was_cut_for(rig: Rig, row: Row, branch: str) -> bool:
    """An earlier rig of the same name may have left a branch with the row's number. That one is older than the row."""
    made = branches.made_at(Git(rig.repo), branch)
    return made is not None and made >= int(row.created_at)
