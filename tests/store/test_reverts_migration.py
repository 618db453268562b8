"""The migration that fills in `reverts` and `reverted_by` from rows' keys."""

import pytest

from supervisor.model.rows import MissionPart, RowState
from supervisor.store import database
from tests.store.test_store import open_store  # noqa: F401
from tests.support.records import row

VERSION = next(place for place, name in enumerate(database.migrations()) if name.endswith("_reverts.sql"))
LANDED = {"state": RowState.DONE, "merged": "abc"}
# Each row as it was stored, then what it reverts and what has reverted it.
ROWS = {
    1: (LANDED, (), None),
    2: (LANDED | {"key": "revert:1"}, (1,), 3),
    3: (LANDED | {"key": "revert:2"}, (2,), None),
    4: (LANDED, (), None),
    5: ({"key": "revert:4"}, (4,), None),
    6: ({"key": "revert:the-logo"}, (), None),
    10: (LANDED | {"part": MissionPart.DELIVERED}, (), 13),
    11: (LANDED | {"part": MissionPart.DELIVERED}, (), 13),
    12: (LANDED | {"part": MissionPart.FINAL, "after": (10, 11)}, (), 13),
    13: (LANDED | {"key": "revert:12"}, (12, 10, 11), None),
}


@pytest.mark.both_engines
def test_stored_reverts_keep_their_meaning(open_store, mocker):  # noqa: F811
    store = open_store()
    for number, (fields, _, _) in ROWS.items():
        store.rows.add(row(number).with_changes(**fields))
    with store.transaction():
        store.database.query("DROP INDEX rows_that_revert")
        for column in ("reverts", "reverted_by"):
            store.database.query(f'ALTER TABLE "rows" DROP COLUMN {column}')
    mocker.patch.object(store.database, "known", database.migrations()[: VERSION + 1])
    mocker.patch.object(store.database, "stored_version", return_value=VERSION)
    store.database.migrate()
    for number, (_, reverts, reverted_by) in ROWS.items():
        assert (store.rows.get(number).reverts, store.rows.get(number).reverted_by) == (reverts, reverted_by), number
