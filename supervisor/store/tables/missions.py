"""Queries about missions' plans and branches."""

from supervisor.model.asks import Ask
from supervisor.model.missions import MissionBranch, Plan
from supervisor.store.tables.base import Table


class Plans(Table[Plan]):
    name = "plans"
    record = Plan

    def of(self, rig: str, mission: str) -> list[Plan]:
        return self.where("rig = ? AND mission = ? AND ask_id IS NULL ORDER BY id", rig, mission)

    def proposed_in(self, ask: Ask) -> Plan | None:
        return self.first("rig = ? AND ask_id = ?", ask.rig, ask.id)


class MissionBranches(Table[MissionBranch]):
    name = "mission_branches"
    record = MissionBranch

    def open(self, rig: str) -> list[MissionBranch]:
        return self.where("rig = ? AND state != 'landed' ORDER BY id", rig)

    def all(self, rig: str) -> list[MissionBranch]:
        return self.where("rig = ? ORDER BY id", rig)

    def latest(self, rig: str, mission: str | None) -> MissionBranch | None:
        return self.first("rig = ? AND mission = ? ORDER BY id DESC", rig, mission)
