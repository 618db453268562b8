"""A trunk that fails the check by itself, which is no author's fault."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from supervisor.context import Context
from supervisor.inbox import asks, messages
from supervisor.landing import flakiness, known_failures
from supervisor.landing.checker import Checker
from supervisor.model.ask_kinds import AskKind, Option
from supervisor.model.asks import Ask
from supervisor.model.errors import Interrupted
from supervisor.model.names import SUPERVISOR
from supervisor.model.notifications import Notification
from supervisor.model.rigs import BrokenTrunk, Rig, TrunkCheck
from supervisor.model.rows import Blocked, Priority, Row
from supervisor.model.text import tail
from supervisor.rules import checks
from supervisor.rules.checks import Run
from supervisor.rules.transitions import Move
from supervisor.spec import prompts
from supervisor.store.store import Store
from supervisor.work import notifications
from supervisor.work.transitions import block_on_ask, file_row, find, integrator, move

RECHECK_AFTER = 600  # The cause may lie outside the repository, and go away with no commit.


def _current(store: Store, rig: Rig) -> Rig:
    return store.rigs.get(rig.name) or rig


def first_check(context: Context, checker: Checker, tip: str) -> None:
    """Run the check on the trunk, so that the user learns early whether it works here.

    No row is filed to fix a failure until some row is kept from landing by it.
    """
    store = context.store
    rig = checker.rig
    run = checker.run(tip, rig.rules.trunk)
    if run.judged and not (run.passed or run.late):
        first = run
        run = checker.run(tip, rig.rules.trunk)  # The user is not to be asked about a failure by chance.
        if run.passed:
            flakiness.record_flake(store, rig, tip, first)
    with store.transaction():
        for_agents = checks.is_for_agents(run, _current(store, rig).trunk_check)
        rig = record(store, rig, rig.rules.trunk, tip, run)
        text = checks.describe(rig)
        store.log("trunk.first_check", rig, passed=run.passed, text=text)
        if "summary" in rig.rules.notify.on and (run.passed or for_agents):  # Else the ask tells them.
            notification = Notification(rig.name, f"check:{rig.trunk_check.at}", f"{rig.name}: its first check", text)
            notifications.queue(context, rig, notification)
        _withdraw_ask(store, rig, rig.rules.trunk)  # It was about another command.
        if run.passed:
            mark_fixed(store, rig, rig.rules.trunk, tip)
        elif rig.rules.trunk in rig.broken_trunks:
            _mark_broken(store, rig, rig.rules.trunk, tip, run)
        elif not for_agents:
            _ask_user(store, rig, rig.rules.trunk, tip, run)
        else:
            known_failures.offer(store, rig, tip, run)


def has_failed_first_check(rig: Rig) -> bool:
    """Say whether the trunk has failed its check, and has yet to keep a row from landing."""
    checked = rig.trunk_check
    return bool(checked.check) and not checked.passed and rig.rules.trunk not in rig.broken_trunks


def check_again(checker: Checker, tip: str) -> None:
    """Check a trunk that has moved since it failed its first check, because the user may have mended it."""
    store = checker.context.store
    trunk = checker.rig.rules.trunk
    run = checker.run(tip, trunk)
    with store.transaction():
        rig = record(store, checker.rig, trunk, tip, run)
        if not run.passed:
            known_failures.offer(store, rig, tip, run)


class TrunkState(NamedTuple):
    """What running the check on a trunk has just shown."""

    breakage: BrokenTrunk | None = None
    is_flaky: bool = False


def examine(checker: Checker, base: str, tip: str) -> TrunkState:
    """Run the check on the trunk alone, and record the result. It counts as broken only if it fails twice."""
    store = checker.context.store
    rig = checker.rig
    first = checker.run(tip, base)
    run = first if first.passed else checker.run(tip, base)
    # A train may have landed meanwhile, and a verdict on the old tip must not replace the one on the new.
    with checker.lanes.trunk_at_rest():
        has_moved = checker.tree.repo.tip(rig.rules.tip_of(base)) != tip
        if has_moved and not run.passed:
            raise Interrupted(f"{base} has moved since it failed the check")
        if not run.passed:
            return TrunkState(_mark_broken(store, rig, base, tip, run))
        if not has_moved:
            record(store, rig, base, tip, run)
            mark_fixed(store, rig, base, tip)
    if not first.passed:
        flakiness.record_flake(store, rig, tip, first)
    return TrunkState(is_flaky=not first.passed)


def known_breakage(rig: Rig, base: str, tip: str) -> BrokenTrunk | None:
    """Return the recorded breakage of this commit, unless it is due to be checked again."""
    breakage = rig.broken_trunks.get(base)
    if breakage and breakage.commit == tip and abs(time.time() - breakage.at) <= RECHECK_AFTER:
        return breakage
    return None


def record(store: Store, rig: Rig, base: str, tip: str, run: Run) -> Rig:
    """Keep the trunk's latest verdict, for the user to read."""
    with store.transaction():
        rig = _current(store, rig)
        if base != rig.rules.trunk or not run.check:
            return rig
        if run.passed:
            rig = known_failures.follow(store, rig, run)
        has_passed = run.passed or (rig.trunk_check.has_passed and rig.trunk_check.check == run.check)
        checked = TrunkCheck(run.check, run.setup, tip, run.passed, run.judged, has_passed, run.seconds, at=time.time())
        if run.tally:
            counts = run.tally
            checked = checked._replace(tests_run=counts.run, tests_failed=counts.failed, tests_skipped=counts.skipped)
        return store.rigs.update(rig, trunk_check=checked)


def _mark_broken(store: Store, rig: Rig, base: str, tip: str, run: Run) -> BrokenTrunk:
    """Record that a trunk is broken, and file one row to fix it or ask the user.

    If the user has cancelled that row, no other is filed for the same commit.
    """
    with store.transaction():
        for_agents = checks.is_for_agents(run, _current(store, rig).trunk_check)
        rig = record(store, rig, base, tip, run)
        if for_agents and base == rig.rules.trunk:
            known_failures.offer(store, rig, tip, run)
        old = rig.broken_trunks.get(base)
        fix = store.rows.get(old.row) if old else None
        if fix and old and (not fix.finished or old.commit == tip):
            return _store_breakage(store, rig, base, tip, fix.id)
        if not for_agents:
            return _ask_user(store, rig, base, tip, run)
        _withdraw_ask(store, rig, base)
        return _store_breakage(store, rig, base, tip, _file_fix(store, rig, base, tip, run.output).id)


def _store_breakage(store: Store, rig: Rig, base: str, tip: str, fix: int, output: str = "") -> BrokenTrunk:
    old = rig.broken_trunks.get(base)
    if not old or (old.commit, old.row) != (tip, fix):
        store.log("trunk.red", rig, base=base, commit=tip, row=fix or None)
    breakage = BrokenTrunk(tip, fix, time.time(), store.mask(output))
    store.rigs.update(rig, broken_trunks=rig.broken_trunks | {base: breakage})
    return breakage


def _file_fix(store: Store, rig: Rig, base: str, tip: str, output: str) -> Row:
    values = {"base": base, "commit": tip, "check": rig.rules.check, "output": output}
    body = prompts.compose(rig, "rows/red", values)
    fix = file_row(store, rig, f"Make the check pass on {base} again", body, priority=Priority.CRITICAL, base=base)
    return store.rows.update(fix, assignee=integrator(store, rig.name))


def _ask_user(store: Store, rig: Rig, base: str, tip: str, run: Run) -> BrokenTrunk:
    how = "fails, and it has never passed here" if run.judged else "cannot run as it should"
    text = (
        f"In a fresh clone of {base}, the check {how}. Only a row that makes it pass can land.\n"
        f"{_shortened(run.output)}\n"
        f"If `check` or `worktree.setup` is wrong, correct the team file and run: rig up\n"
        f"Answer `{Option.RETRY}` once you have fixed the machine, or `{Option.FIX}` to have a seat fix the code."
    )
    ask = _open_ask(store, rig, base)
    if ask:
        store.asks.update(ask, text=text, commit=tip)
    else:
        asks.raise_ask(store, Ask(rig.name, AskKind.CHECK, text, commit=tip, subject=base))
    return _store_breakage(store, rig, base, tip, 0, run.output)


def _shortened(output: str) -> str:
    first, _, rest = output.partition("\n")
    return f"{first}\n{tail(rest, 15)}".strip()


def _open_ask(store: Store, rig: Rig, base: str, kind: AskKind = AskKind.CHECK) -> Ask | None:
    return next((ask for ask in store.asks.open(rig.name) if (ask.kind, ask.subject) == (kind, base)), None)


def _withdraw_ask(store: Store, rig: Rig, base: str, kind: AskKind = AskKind.CHECK) -> None:
    """Withdraw the ask about a branch, and let the rows go on that wait on it."""
    ask = _open_ask(store, rig, base, kind)
    if ask:
        asks.close(store, ask, None)
        for row in store.rows.blocked_on(ask):
            move(store, row, Move.UNBLOCK, SUPERVISOR)


def request_fix(store: Store, rig: Rig, base: str, breakage: BrokenTrunk) -> None:
    """File a row to fix a broken trunk that the user had been asked about."""
    fix = _file_fix(store, rig, base, breakage.commit, breakage.output)
    _store_breakage(store, rig, base, breakage.commit, fix.id)


def wait_for_fix(store: Store, rig: Rig, row: Row, breakage: BrokenTrunk) -> None:
    """Block a row until the broken trunk is fixed, by another row or by the user."""
    if not breakage.row:
        ask = _open_ask(store, rig, row.base)
        if ask:  # Else it has just been answered, and the row is tried again.
            block_on_ask(store, row, ask, SUPERVISOR)
        return
    if not find(store, breakage.row).finished:
        reason = f"{row.base} fails the check by itself; waits for row {breakage.row}"
        move(store, row, Move.BLOCK, SUPERVISOR, reason=reason, blocked=Blocked(on_row=breakage.row), checked=None)
        return
    text = f"{row.base} fails the check by itself, and row {breakage.row} will not fix it. Answer when you have."
    with store.transaction():
        ask = asks.raise_or_share(store, Ask(rig.name, AskKind.RED, text, subject=row.base))
        block_on_ask(store, row, ask, SUPERVISOR)


def mark_fixed(store: Store, rig: Rig, base: str, tip: str, landed: Sequence[Row] = ()) -> None:
    """Record that a trunk passes again. Its asks are withdrawn, and a fix that is no longer needed is cancelled."""
    with store.transaction():
        rig = _current(store, rig)
        breakage = rig.broken_trunks.get(base)
        if not breakage:
            return
        store.rigs.update(rig, broken_trunks={name: other for name, other in rig.broken_trunks.items() if name != base})
        store.log("trunk.green", rig, base=base, commit=tip)
        _withdraw_ask(store, rig, base)
        fix = store.rows.get(breakage.row)
        if fix and not fix.finished and not fix.landing.sealed and fix.id not in [row.id for row in landed]:
            move(store, fix, Move.CANCEL, SUPERVISOR, reason=f"{base} passes the check again")
            owner = store.seats.get(fix.owner)
            if owner:
                messages.call_off(store, rig, owner, "cancelled", fix)
        _withdraw_ask(store, rig, base, AskKind.RED)
