"""A trunk that fails the check by itself, and a check that fails by chance. Neither is any author's fault."""

import time
from collections.abc import Sequence

from supervisor.model.records import SUPERVISOR, Ask, Red, Rig, Row, RowState
from supervisor.model.transitions import Move
from supervisor.seats import mail
from supervisor.spec import prompts
from supervisor.store.tables import Store
from supervisor.work.moves import file_row, find, integrator, move, park_on_ask

RECHECK = 600  # The cause may lie outside the repository, and go away with no commit.
FLAKES_A_DAY = 3  # Then a row is filed about it.


def current(store: Store, rig: Rig) -> Rig:
    return store.rigs.get(rig.name) or rig


def turned_red(store: Store, rig: Rig, base: str, tip: str, output: str) -> Red:
    """One row to fix it. If the human has cancelled that, another is not filed for the same commit."""
    with store.transaction():
        rig = current(store, rig)
        old = rig.red.get(base)
        fix = store.rows.get(old.row) if old else None
        if not old or not fix or (fix.finished and old.commit != tip):
            body = prompts.fill(
                rig.rules.prompts, "rows/red", {"base": base, "commit": tip, "check": rig.rules.check, "output": output}
            )
            fix = file_row(store, rig, f"Make the check pass on {base} again", body, priority="critical", base=base)
            fix = store.rows.update(fix, assignee=integrator(store, rig.name))
        if not old or old.commit != tip:
            store.log("trunk.red", rig, base=base, commit=tip, row=fix.id)
        store.rigs.update(rig, red=rig.red | {base: (red := Red(tip, fix.id, time.time()))})
    return red


def wait_for_fix(store: Store, rig: Rig, row: Row, red: Red) -> None:
    if not find(store, red.row).finished:
        reason = f"{row.base} fails the check by itself; waits for row {red.row}"
        move(store, row, Move.BLOCK, SUPERVISOR, reason=reason, blocked_on=red.row, checked=None)
        return
    ask = Ask(
        rig.name,
        "red",
        f"{row.base} fails the check by itself, and row {red.row} will not fix it. Answer when you have.",
    )
    park_on_ask(
        store, row, next((other for other in store.asks.open(rig.name) if other.text == ask.text), ask), SUPERVISOR
    )


def turned_green(store: Store, rig: Rig, base: str, tip: str, landed: Sequence[Row] = ()) -> None:
    with store.transaction():
        rig = current(store, rig)
        if not (red := rig.red.get(base)):
            return
        store.rigs.update(rig, red={name: other for name, other in rig.red.items() if name != base})
        store.log("trunk.green", rig, base=base, commit=tip)
        fix = find(store, red.row)
        if not fix.finished and not fix.sealed and fix.id not in [row.id for row in landed]:
            move(store, fix, Move.CANCEL, SUPERVISOR, reason=f"{base} passes the check again")
            if holder := store.seats.get(fix.owner):
                mail.notify(store, rig, holder, "cancelled", {"row": fix}, now=True)
        for ask in store.asks.open(rig.name):
            for row in store.rows.parked_on(ask) if ask.kind == "red" else ():
                if row.base == base and row.state == RowState.BLOCKED:
                    move(store, row, Move.UNBLOCK, SUPERVISOR)


def flaked(store: Store, rig: Rig, commit: str, output: str) -> None:
    with store.transaction():
        store.log("trunk.flaky", rig, commit=commit, output=output[-500:])
        recent = store.events.latest(FLAKES_A_DAY, rig=rig.name, types=["trunk.flaky"])
        key = f"flaky:{int(time.time() // (7 * 86400))}"  # At most one a week.
        if len(recent) == FLAKES_A_DAY and time.time() - recent[0].at < 86400 and not store.rows.keyed(rig.name, key):
            body = prompts.fill(rig.rules.prompts, "rows/flaky", {"check": rig.rules.check, "events": recent})
            file_row(store, rig, "Find out why the check fails by chance, and fix that", body, key=key)
