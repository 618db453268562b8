"""Queries about the items of a team's sources."""

from typing import Unpack

from supervisor.model.sources import SourceItem, SourceItemChanges
from supervisor.store.tables.base import Table, key_begins
from supervisor.store.tables.layout import Layout


class SourceItems(Table[SourceItem]):
    name = "source_items"
    layout = Layout(SourceItem)

    def update(self, item: SourceItem, **changes: Unpack[SourceItemChanges]) -> SourceItem:
        return self._update(item, changes)

    def current(self, item: SourceItem) -> SourceItem:
        """Read an item again."""
        return self.get(item.id) or item

    def keyed(self, rig: str, key: str) -> SourceItem | None:
        return self.first('rig = ? AND "key" = ?', rig, self.encode({"key": key})["key"])

    def keyed_otherwise(self, rig: str, prefix: str, longer: str) -> list[SourceItem]:
        """List those whose keys begin with a prefix, but not with a longer one."""
        return self.where(f"rig = ? AND {key_begins(prefix, longer)} ORDER BY id", rig, prefix, longer)

    def open(self, rig: str, source: str) -> list[SourceItem]:
        return self.where("rig = ? AND source = ? AND is_open ORDER BY id", rig, source)

    def asked_about(self, rig: str) -> list[SourceItem]:
        return self.where("rig = ? AND ask_id IS NOT NULL ORDER BY id", rig)

    def answered_sources(self, rig: str) -> set[str]:
        """Name the sources that have an item whose approval has just been given or refused."""
        sql = "SELECT DISTINCT source FROM source_items WHERE rig = ? AND is_answered"
        return {source for (source,) in self.database.query(sql, [rig])}

    def forget_answers(self, rig: str, source: str) -> None:
        for item in self.where("rig = ? AND source = ? AND is_answered", rig, source):
            self.update(item, is_answered=False)

    def unreported(self, rig: str) -> list[SourceItem]:
        """List the items whose rows have ended, other than on a mission's branch, and whose source is yet to hear."""
        ended = """SELECT 1 FROM "rows" WHERE "rows".id = source_items.row_id
            AND ("rows".state = 'cancelled' OR "rows".state = 'done' AND "rows".part != 'task')"""
        return self.where(f"rig = ? AND report IN ('owed', 'sending') AND EXISTS ({ended}) ORDER BY id", rig)
