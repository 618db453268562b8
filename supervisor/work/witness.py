"""When a mission has something complete to try, a row for somebody who had no part in it to go and use the result.

A witness may ask only for what was promised. Whatever else it has to say goes to the user, in its verdict.
"""

from collections.abc import Sequence

from supervisor.model.errors import FieldName, RigError
from supervisor.model.names import WITNESS
from supervisor.model.proofs import Proof, ProofKind
from supervisor.model.rigs import Rig
from supervisor.model.rows import MissionPart, Priority, Row, RowState
from supervisor.model.seats import Seat
from supervisor.model.text import listed
from supervisor.rules import contract, missions, staffing
from supervisor.store.store import Store
from supervisor.work import mission_plans, proofs, remarks
from supervisor.work.transitions import file_row, find

MAX_DEPTH = 3  # Findings about the fixes for findings.
MAX_FINDINGS = 10
MAX_TITLE = 100
MOST_LISTED = 20
REPORT_IT = "Anything else is for the user to decide: say it in the summary of your verdict."


def file_due_rows(store: Store, rig: Rig, rows: Sequence[Row]) -> None:
    """File a witness's row for each mission that has landed work to try."""
    for mission in store.rows.missions_unwitnessed(rig.name):
        if not missions.is_ready_to_try(mission, rows):
            continue
        with store.transaction():
            mission_rows = store.rows.of_mission(rig.name, mission)
            new = [row for row in mission_rows if row.landing.unwitnessed]
            for row in new:
                store.rows.update(row, unwitnessed=False)
            # A final row was tried on its branch, and a merge of the trunk promises nothing.
            promised = [row for row in new if row.part not in (MissionPart.FINAL, MissionPart.CATCH_UP)]
            if promised:
                _file_witness_row(store, rig, mission, promised, mission_rows)


def _file_witness_row(store: Store, rig: Rig, mission: str, new: Sequence[Row], mission_rows: Sequence[Row]) -> None:
    from supervisor.spec import prompts  # Late, as it loads Jinja.

    work = _work_rows(mission_rows)
    earlier = [row for row in work if row.finished and row.landing.merged and not row.landing.unwitnessed]
    values = {
        "wave": new,
        "earlier": earlier,
        "to_come": [row for row in work if not row.finished],
        "dropped": [row for row in work if _is_dropped(row)],
        "most": MOST_LISTED,
        "branch": new[-1].base if new[-1].on_mission_branch else None,
        "url": None if new[-1].on_mission_branch else rig.rules.witness.url,  # Only the trunk is deployed there.
    }
    body = prompts.compose(rig, "rows/witness", values)
    summary = f"Use what has been built for {mission}, as a person would"
    depth = max(row.schedule_depth for row in new)
    made = file_row(store, rig, summary, body, WITNESS, mission=mission, base=new[-1].base, schedule_depth=depth)
    store.rows.update(made, assignee=staffing.temporary_seat(made))
    remarks.attach(store, made, mission_plans.users_words(store, [*earlier, *new]))
    store.log("mission.wave_landed", made, mission=mission, rows=[row.id for row in new][:1000])


def _work_rows(mission_rows: Sequence[Row]) -> list[Row]:
    """List a mission's rows without its witness, final and catch-up rows."""
    return [
        row for row in mission_rows if row.flow != WITNESS and row.part not in (MissionPart.FINAL, MissionPart.CATCH_UP)
    ]


def _is_dropped(row: Row) -> bool:
    """Say whether a row that was meant to land has finished without landing."""
    return row.finished and row.lands and not (row.landing.merged or row.landing.unwitnessed)


def comes_first(store: Store, row: Row) -> bool:
    """Say whether the plan's stop before this row waits for a witness, so that the user decides with its verdict."""
    if not row.mission or not missions.is_stop(row):
        return False
    rig = store.rigs.get(row.rig)
    if not rig or not rig.rules.witness.on:
        return False
    untried = row.mission in store.rows.missions_unwitnessed(row.rig)
    return untried or store.rows.open_witness(row.rig, row.mission) is not None


def report_at_stop(store: Store, row: Row) -> str:
    """Word what the ask at a plan's stop says of the latest witness, if there was one."""
    proof = store.proofs.last_witnessed(row.rig, row.mission) if row.mission and missions.is_stop(row) else None
    return f"\n{describe(store, proof, 2000)}" if proof else ""


def findings(store: Store, proof: Proof) -> list[Row]:
    """List the rows that the witness who gave this verdict has filed."""
    row = find(store, proof.row_id)
    return store.rows.made_by(row.rig, row.mission or "", proof.by)


def describe(store: Store, proof: Proof, most: int) -> str:
    """Give its verdict in one line, with at most so many characters of its words."""
    fixes = [f"{row.id} ({row.state})" for row in findings(store, proof)]
    follows = f", and filed row {listed(fixes)}" if fixes else ""
    if not (fixes or proof.passed):
        follows = ", and no row was filed"
    words = " ".join(proof.summary.split())
    if len(words) > most:
        words = f"{words[:most]}... (all of it: rig proof list {proof.row_id})"
    return f"The witness (row {proof.row_id}) {'passed' if proof.passed else 'FAILED'} it{follows}: {words}"


def is_witness(seat: Seat) -> bool:
    return seat.pod == seat.role == WITNESS and seat.member.isdecimal()


def refuse_other_work(seat: Seat | None) -> None:
    if seat and is_witness(seat):
        raise RigError(f"A witness only files a broken promise, with: rig queue create --after ROW\n{REPORT_IT}")


def file_finding(store: Store, seat: Seat, asked: Row) -> Row:
    """Make a row of a broken promise. Its scope and its measure of success are the promise's, whatever was asked."""
    witness_row = store.rows.owned_by(seat.name)
    rig = store.rigs.get(seat.rig)
    if not (witness_row and witness_row.mission and rig and rig.name == asked.rig):
        raise RigError("A witness files its findings before its verdict, and in its own mission. End your turn.")
    promise = _promise(store, witness_row, asked)
    if len(asked.summary) > MAX_TITLE:
        raise RigError(
            "Give ",
            FieldName("summary"),
            f" a title of at most {MAX_TITLE} characters. The rest belongs in ",
            FieldName("problem"),
            ".",
        )
    steps = contract.fields(asked).get("problem") or asked.body
    if not steps:
        raise RigError("Say what you did, and what happened, with ", FieldName("problem"), ".")
    filed = store.rows.made_by(rig.name, witness_row.mission, seat.name)
    for other in store.rows.open(rig.name):
        if other.mission == witness_row.mission and other.summary.casefold() == asked.summary.casefold():
            if other in filed:
                return other
            raise RigError(f"The plan already has that, as row {other.id}, which is still to come. Leave it.")
    if len(filed) >= MAX_FINDINGS:
        raise RigError(f"You have filed {MAX_FINDINGS} rows, which is the most. {REPORT_IT}")
    from supervisor.spec import prompts  # Late, as it loads Jinja.

    values = {"promise": promise, "success": contract.fields(promise).get("success"), "steps": steps}
    pause = ""
    if witness_row.schedule_depth >= MAX_DEPTH:
        pause = f"The witness of {witness_row.mission} still finds faults after {MAX_DEPTH} rounds of fixes"
    row = file_row(
        store,
        rig,
        asked.summary,
        prompts.compose(rig, "rows/finding", values),
        actor=seat.name,
        mission=witness_row.mission,
        base=witness_row.base,
        scope=promise.scope,
        verify=promise.verify,
        after=(promise.id,),
        priority=Priority.URGENT,  # So that it goes before the next phase is built on the fault.
        schedule_depth=witness_row.schedule_depth + 1,
        pause=pause,
    )
    remarks.attach(store, row, store.remarks.of(promise.id))
    return row


def _promise(store: Store, witness_row: Row, asked: Row) -> Row:
    """Return the landed row whose promise a finding says is broken. Any other row is refused."""
    if len(asked.after) != 1:
        raise RigError(
            "Name the one landed row whose promise this breaks, with ", FieldName("after", "ROW"), f". {REPORT_IT}"
        )
    promise = find(store, asked.after[0])
    if promise.mission == witness_row.mission and not promise.finished:
        raise RigError(f"Row {promise.id} is still to come, so what it promises is no fault yet. Leave it.")
    has_landed = promise.state == RowState.DONE and promise.lands and promise.head
    if (
        (promise.rig, promise.mission) != (witness_row.rig, witness_row.mission)
        or not has_landed
        or promise.part in (MissionPart.FINAL, MissionPart.CATCH_UP)
    ):
        raise RigError(
            f"Row {promise.id} is not a landed task of {witness_row.mission}. Your brief lists those. {REPORT_IT}"
        )
    return promise


def conclude(store: Store, seat: Seat, row: Row, commit: str, passed: bool, summary: str) -> None:
    """Record a witness's verdict."""
    proofs.add(store, row, ProofKind.WITNESS, passed, commit, summary, by=seat.name, family=seat.family)
    if not passed:
        store.log("mission.witness_failed", row, seat.name, mission=row.mission, text=summary[:200])
