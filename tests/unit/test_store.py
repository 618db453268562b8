import shutil
import sqlite3
from contextlib import closing

import pytest

from supervisor.model.records import Rig, RigState, RowState, Source
from supervisor.store import database
from supervisor.store.database import StoreError
from supervisor.store.tables import Store
from tests.support.records import RULES, row

RIG = Rig("shop", "/shop", RigState.UP, RULES, Source("pair"), 20000, 0)


@pytest.fixture
def open_store(tmp_path, mocker, request):
    def open_store():
        store = Store(str(tmp_path / "store.db"), mocker.stub())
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


def test_a_failed_transaction_leaves_nothing_and_wakes_nobody(open_store):
    store = open_store()

    def give_a_seat_two_rows():
        with store.transaction():
            for number in (1, 2):
                store.rows.add(row(number, state=RowState.ACTIVE, owner="ann"))

    with pytest.raises(StoreError, match="UNIQUE"):
        give_a_seat_two_rows()
    assert store.rows.open("shop") == []
    store.database.on_commit.assert_not_called()


def test_a_migration_is_applied_on_open_after_a_backup(open_store, add_migration, tmp_path):
    before = open_store().database.version()
    add_migration("ALTER TABLE rigs ADD COLUMN later TEXT;\n")
    store = open_store()
    assert (store.database.version(), store.rigs.all()) == (before + 1, [RIG])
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
