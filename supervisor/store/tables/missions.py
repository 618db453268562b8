"""Queries about missions' plans and branches."""

from typing import Unpack

from supervisor.model.asks import Ask
from supervisor.model.missions import MissionBranch, MissionBranchChanges, Plan, PlanDocument
from supervisor.store.tables.base import Table
from supervisor.store.tables.layout import Layout


class Plans(Table[Plan]):
    name = "plans"
    layout = Layout(Plan)

    def of(self, rig: str, mission: str) -> list[Plan]:
        """List a mission's plans, apart from any that is only proposed."""
        return self.where("rig = ? AND mission = ? AND ask_id IS NULL ORDER BY id", rig, mission)

    def at(self, rig: str, path: str) -> Plan | None:
        return self.first("rig = ? AND path = ? AND ask_id IS NULL ORDER BY id DESC", rig, path)

    def proposed_in(self, ask: Ask) -> Plan | None:
        return self.first("rig = ? AND ask_id = ?", ask.rig, ask.id)


class PlanDocuments(Table[PlanDocument]):
    name = "plan_documents"
    layout = Layout(PlanDocument)

    def of(self, plan: Plan) -> list[PlanDocument]:
        return self.where("plan_id = ? ORDER BY id", plan.id)

    def paths_of(self, plan: Plan) -> set[str]:
        return {path for (path,) in self.database.query("SELECT path FROM plan_documents WHERE plan_id = ?", [plan.id])}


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
