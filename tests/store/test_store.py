import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import get_args

import pytest

from supervisor.model.errors import StoreError
from supervisor.model.proofs import Proof
from supervisor.model.pulls import Pull
from supervisor.model.rigs import Rig, RigState, Source
from supervisor.model.rows import Blocked, Checkpoint, Hold, Landing, RowState
from supervisor.model.usage import Usage
from supervisor.rules.holds import STRANGER, UNTESTED
from supervisor.store import database
from supervisor.store.postgres import Postgres
from supervisor.store.sqlite import SQLite
from supervisor.store.store import Store
from tests.support.records import RULES, row

RIG = Rig("shop", "/shop", RigState.UP, RULES, Source("pair"), 20000, 0)


pytestmark = pytest.mark.both_engines


@pytest.fixture
def open_store(tmp_path, mocker, request, engine):
    url = engine == "postgres" and request.getfixturevalue("postgres").database()

    def open_store():
        store = Store(Postgres(url, mocker.stub()) if url else SQLite(str(tmp_path / "store.db"), mocker.stub()))
        request.addfinalizer(store.database.close)
        return store

    open_store().rigs.add(RIG)
    return open_store


@pytest.fixture
def add_migration(tmp_path, mocker, open_store):
    folder = shutil.copytree(database.MIGRATIONS, tmp_path / "migrations")
    mocker.patch.object(database, "MIGRATIONS", str(folder))
    return (folder / "999_later.sql").write_text


def test_records_come_back_as_they_went_in(open_store):
    made = row(scope=("a b",), after=(2,), contract={"success": "é'\""}, sealed=True)
    open_store().rows.add(made)
    assert (open_store().rows.get(1), open_store().rigs.get("shop")) == (made, RIG)


@pytest.mark.parametrize("value", ["not JSON", "[1]", "{}"])
def test_a_value_that_was_edited_into_nonsense_is_named(open_store, value):
    store = open_store()
    store.database.query("UPDATE rigs SET rules = ?", [value])
    with pytest.raises(StoreError, match=r"a value in rigs\.rules that rig did not write"):
        store.rigs.all()


def test_what_is_asked_again_shows_each_change_since(open_store):
    reader = open_store()
    writer = open_store()
    first, second, third = (writer.rows.add(row(number)) for number in (1, 2, 3))
    before = reader.rows.open("shop")
    writer.rows.update(second, state=RowState.CANCELLED)
    third = writer.rows.update(third, scope=("docs/",))
    after = reader.rows.open("shop")
    assert after == [first, third]
    assert after[0] is before[0]


def test_a_failed_transaction_leaves_nothing_and_wakes_nobody(open_store):
    store = open_store()

    def give_a_seat_two_rows():
        with store.transaction():
            for number in (1, 2):
                store.rows.add(row(number, state=RowState.ACTIVE, owner="ann"))

    with pytest.raises(StoreError, match=r"(?i)unique"):
        give_a_seat_two_rows()
    assert store.rows.open("shop") == []
    store.database.on_commit.assert_not_called()


def test_a_migration_is_applied_on_open_after_a_backup(open_store, add_migration, tmp_path, engine):
    before = open_store().database.version()
    add_migration("ALTER TABLE rigs ADD COLUMN later TEXT;\n")
    store = open_store()
    assert (store.database.version(), store.rigs.all()) == (before + 1, [RIG])
    if engine == "postgres":
        return  # There a migration is one transaction, and backing up is the server's.
    (backup,) = tmp_path.glob("*backup*")
    with closing(sqlite3.connect(backup)) as copy:
        assert copy.execute("SELECT name, user_version FROM rigs, pragma_user_version").fetchall() == [("shop", before)]


def test_a_migration_that_fails_changes_nothing(open_store, add_migration):
    store = open_store()
    before = store.database.version()
    add_migration("DELETE FROM rigs;\nNONSENSE;\n")
    with pytest.raises(StoreError):
        open_store()
    assert (store.database.version(), store.rigs.all()) == (before, [RIG])


def test_no_write_is_lost_and_a_follower_misses_no_event(open_store):
    def count_up():
        store = Store(type(first)(getattr(first, "url", first.name), lambda: None))
        with closing(store.database):
            for _ in range(25):
                with store.transaction():
                    rig = store.rigs.get("shop")
                    store.log("counted", store.rigs.update(rig, port=rig.port + 1), port=rig.port)

    follower = open_store()
    seen = []
    first = follower.database
    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(count_up) for _ in range(4)]
        while not all(writer.done() for writer in writers) or len(seen) < follower.events.count_all():
            seen += follower.events.since(seen[-1].id if seen else 0, 100)
    assert [event.data["port"] for event in seen] == list(range(RIG.port, RIG.port + 100))


def test_a_proof_cannot_be_edited_and_sums_are_plain_numbers(open_store):
    store = open_store()
    store.rows.add(row())
    proof = store.proofs.add(Proof(1, "review", False, "abc", "ann", None, "No", 0))
    with pytest.raises(StoreError, match="cannot be edited"):
        store.database.query("UPDATE proofs SET passed = TRUE WHERE id = ?", [proof.id])
    store.usage.add(Usage(5, "shop", "ann", 1, 2**40, 0, 1, 0.5))
    assert json.dumps([store.usage.spent("shop", 0), store.usage.series("shop", 0, 10)]) == json.dumps(
        [[0.5, 2**40 + 1], [[0, 2**40 + 1, 0.5]]]
    )


def test_what_is_asked_again_shows_every_change_since_by_any_writer(open_store):
    reader = open_store()
    writer = open_store()
    first, second, third = (writer.rows.add(row(0)) for _ in range(3))
    assert reader.rows.open("shop") == reader.rows.open("shop") == [first, second, third]
    first = writer.rows.update(first, summary="Changed")
    writer.rows.update(second, state=RowState.CANCELLED)
    fourth = writer.rows.add(row(0))
    assert reader.rows.open("shop") == [first, third, fourth]
    with reader.transaction():
        third = reader.rows.update(third, summary="Its own")
        assert reader.rows.open("shop") == [first, third, fourth]
    assert reader.rows.open("shop") == [first, third, fourth]


def test_single_holds_become_sets(open_store, mocker):
    store = open_store()
    old = [("", None), ('Wait, "é" \\', "ann@shop"), (UNTESTED.reason, "human"), (STRANGER.reason, "rig")]
    for number in range(len(old)):
        store.rows.add(row(number + 1))
    with store.transaction():
        for change in ("DROP COLUMN holds", "DROP COLUMN verify", "ADD COLUMN hold TEXT", "ADD COLUMN held_by TEXT"):
            store.database.query(f'ALTER TABLE "rows" {change}')
        for number, (hold, by) in enumerate(old, 1):
            store.database.query('UPDATE "rows" SET hold = ?, held_by = ? WHERE id = ?', [hold, by, number])
    store.database.known = store.database.known[:8]
    mocker.patch.object(store.database, "stored_version", return_value=7)
    store.database.migrate()
    assert [one.holds for one in store.rows.open("shop")] == [
        (),
        (Hold("ann@shop", 'Wait, "é" \\'),),
        (UNTESTED,),
        (STRANGER,),
    ]


def test_a_change_to_one_field_of_a_part_leaves_what_another_writer_has_put_beside_it(open_store):
    store = open_store()
    stale = store.rows.add(row())
    open_store().rows.update(stale, merged="m", blocked=Blocked(on_row=2))
    written = store.rows.update(stale, sealed=True)
    assert (written.landing, written.blocked) == (Landing(merged="m", sealed=True), Blocked(on_row=2))
    assert written == stale.with_changes(**stale.changes_to(written))


def test_every_field_that_may_be_changed_is_a_column(open_store):
    """mypy holds each update to these lists, so this holds the lists to the records and the schema."""
    tables = [table for table in open_store().tables if hasattr(table, "update")]
    assert len(tables) > 10
    for table in tables:
        (changes,) = get_args(table.update.__annotations__["changes"])
        record = table.update.__annotations__["return"]
        declared = dict(record.__annotations__)
        for part in {column.part for column in table.layout.columns if column.part}:
            assert not declared.keys() & set(declared[part]._fields), f"a field of {part} has a name that is taken"
            declared |= declared[part].__annotations__
        assert changes.__annotations__.items() <= declared.items()
        selected = ", ".join(f'"{table.name}"."{column.name}"' for column in table.layout.columns)
        table.database.query(f'SELECT {selected} FROM "{table.name}"')  # SQLite takes a bare unknown name for text.


def test_pull_requests_and_pushed_work_are_found_after_they_get_columns(open_store, mocker):
    store = open_store()
    store.rows.add(row(1, pull=Pull(1207, url="u")))
    store.rows.add(row(2, state=RowState.DONE, checkpoint=Checkpoint(pushed=("c",))))
    store.rows.add(row(3, state=RowState.DONE))
    with store.transaction():
        for index in ("rows_on_the_remote", "rows_with_pulls"):
            store.database.query(f"DROP INDEX {index}")
            store.database.query(f'CREATE INDEX {index} ON "rows" (rig)')
        for column in ("pull_number", "on_remote"):
            store.database.query(f'ALTER TABLE "rows" DROP COLUMN {column}')
    mocker.patch.object(store.database, "known", database.migrations()[:12])
    mocker.patch.object(store.database, "stored_version", return_value=11)
    store.database.migrate()
    assert [store.rows.with_pull("shop", number) is not None for number in (1207, 12, 0)] == [True, False, False]
    assert [found.id for found in store.rows.left_on_remote("shop")] == [2]
