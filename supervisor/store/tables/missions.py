"""Queries about missions' plans and branches."""

from typing import Unpack

from supervisor.model.asks import Ask
from supervisor.model.missions import MissionBranch, MissionBranchChanges, Plan
from supervisor.store.tables.base import Table
from supervisor.store.tables.layout import Layout


class Plans(Table[Plan]):
    name = "plans"
    layout = Layout(Plan)

    def of(self, rig: str, mission: str) -> list[Plan]:
        """List a mission's plans, apart from any that is only proposed."""
        return self.where("rig = ? AND mission = ? AND ask_id IS NULL ORDER BY id", rig, mission)

    def proposed_in(self, ask: Ask) -> Plan | None:
        return self.first("rig = ? AND ask_id = ?", ask.rig, ask.id)


class MissionBranches(Table[MissionBranch]):
    name = "mission_branches"
    layout = Layout(MissionBranch, renamed={"last_error": "trouble", "final_row": "whole"})

    def update(self, branch: MissionBranch, **changes: Unpack[MissionBranchChanges]) -> MissionBranch:
        return self._update(branch, changes)

    def open(self, rig: str) -> list[MissionBranch]:
        return self.where("rig = ? AND state != 'landed' ORDER BY id", rig)

    def all(self, rig: str) -> list[MissionBranch]:
        return self.where("rig = ? ORDER BY id", rig)

    def latest(self, rig: str, mission: str | None) -> MissionBranch | None:
        return self.first("rig = ? AND mission = ? ORDER BY id DESC", rig, mission)
