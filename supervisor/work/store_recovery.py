"""Bringing a store that may be a backup, or new, up to what git and tmux show has happened.

Each step acts only on evidence, so a store that is up to date is left as it is.
"""

import re
from contextlib import suppress
from typing import NamedTuple

from supervisor.context import Context
from supervisor.host.git import branches
from supervisor.host.git.repository import Git
from supervisor.host.git.runner import GitError
from supervisor.host.git.survival import Survival
from supervisor.host.tmux import TmuxError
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
    """Recover every rig that this host leads. Return the rows that turned out to have landed."""
    _end_unknown_launches(context)
    landed = []
    last_number = context.store.database.last_id("rows")
    for rig in context.store.rigs.all(RigKind.TEAM):
        if context.leads(rig) and context.has_clone(rig):
            with suppress(GitError):  # Such as a repository that has moved. `rig up` comes here again.
                branch_renames.follow(context, rig.name)
                landed += _catch_up(context, context.rig(rig.name), last_number)
    return landed


def _end_unknown_launches(context: Context) -> None:
    """End the agents whose launches the store lacks, since nothing that they report would be heard.

    A launch is stored before its pane is made, so no new one is taken for such an agent.
    """
    if context.is_shared or not context.home.machine.exists():  # On a shared store, orphans.py sees to them.
        return
    with suppress(TmuxError):
        for pane in context.tmux.panes():
            if pane.launch and not context.store.launches.get(pane.launch):
                stopping.end_pane(context.tmux, pane)


def _catch_up(context: Context, rig: Rig, last_number: int) -> list[int]:
    store = context.store
    git = Git(rig.repo)
    landed = []
    rows = store.rows.open(rig.name)
    landings = {base: _landings(git, rig.rules.tip_of(base)) for base in {rig.rules.trunk, *(row.base for row in rows)}}
    for row in rows:
        own = [landing.commit for landing in landings[row.base] if landing.number == row.id and landing.is_of(rig, row)]
        if own and _is_unnoticed(store, git, rig, row, own[-1]):  # The oldest, of which the others are rewrites.
            _finish(store, rig, row, own[-1])
            landed.append(row.id)
    branch_times = {
        ref.removeprefix("refs/heads/"): int(at)
        for ref, at in git.refs(f"refs/heads/rig/{rig.name}/row", "committerdate:unix")
    }
    _skip_used_numbers(store, git, rig, last_number, landings[rig.rules.trunk], branch_times)
    _match_worktrees(context, rig, branch_times)
    return landed


def _landings(git: Git, ref: str) -> list[_Landing]:
    """List the landings on a branch, newest first, with those that a rewrite has taken off it."""
    tip = git.commit(ref)
    if not tip:
        return []
    options = (f"-{MOST_LANDINGS}", "--no-show-signature", "--basic-regexp", "--grep=^ *Rig-Row: ")
    landings = []
    for entry in git.paths("log", *options, "--format=%H %ct %B", tip, *branches.abandoned_tips(git, ref, tip), "--"):
        commit, at, message = entry.split(" ", 2)
        # A squash may have gathered several rows' messages.
        for number, rest in re.findall(r"(?m)^ *Rig-Row: (\d{1,9})$((?:\n *Rig-(?!Row)\w+: .*)*)", message):
            identity = re.search(r"Rig-Id: (\w+)", rest)
            landings.append(_Landing(commit, int(at), int(number), identity[1] if identity else "", message))
    return landings


def _is_unnoticed(store: Store, git: Git, rig: Rig, row: Row, commit: str) -> bool:
    """Say whether this is a landing that neither the train nor the row's pull request will notice."""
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
    store: Store, git: Git, rig: Rig, last_number: int, landings: list[_Landing], branch_times: dict[str, int]
) -> None:
    """Skip the numbers of rows that were made after the backup, and tell the user where their work is."""
    landed = {landing.number for landing in landings if landing.is_by(rig)}
    numbers = {branch: re.fullmatch(r"(\d{1,9})(-\d+)?", branch.rpartition("/")[2]) for branch in branch_times}
    unknown = {
        branch: int(match[1])
        for branch, match in numbers.items()
        if match and int(match[1]) > last_number and branch_times[branch] >= int(rig.created_at)
    }
    highest = max([0, *landed, *unknown.values()])
    if highest <= last_number:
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


def _match_worktrees(context: Context, rig: Rig, branch_times: dict[str, int]) -> None:
    """Give rows the branches that were cut for them since, and free those whose seats have gone on to other work."""
    store = context.store
    with store.transaction():  # Worktrees are read inside it, so that no row is handed over in between.
        for row in store.rows.open(rig.name):
            branch = f"rig/{rig.name}/row/{row.id}"
            if (
                not row.branch
                and branch in branch_times
                and not store.assignments.of(row.id)
                and _was_cut_for(rig, row, branch)
            ):
                store.log("row.mended", store.rows.update(row, branch=branch), code="branch-found")
        for seat in filter(context.runs, store.seats.all(rig.name)):
            branch = _branch_of(rig, seat)
            owned = store.rows.owned_by(seat.name)
            if owned and branch.startswith(f"rig/{rig.name}/") and branch != owned.branch:
                move(store, owned, Move.RELEASE, SUPERVISOR, "its seat's worktree had gone on to other work")
                owned = None
            begun = None if owned else store.rows.on_branch(rig.name, branch)
            if begun and seat.checkout is None:
                # The seat is then tidied as after any row, which carries its uncommitted files on with the row.
                store.seats.update(seat, checkout=begun.id, detached=False, has_unsubmitted_work=False)


def _was_cut_for(rig: Rig, row: Row, branch: str) -> bool:
    """Say whether the branch is this row's. One that an earlier rig of the same name left is older than the row."""
    made = branches.made_at(Git(rig.repo), branch)
    return made is not None and made >= int(row.created_at)
