"""The two sides' team files. They are copies, so that no agent is told where the originals are."""

import json
import os
import shutil
import tempfile
from pathlib import Path

from supervisor.spec import shipped, team
from supervisor.spec.document import Document, fold
from tests.evaluate.repositories import TRUNK, Problem

# These would reach the real project, its forge or the user's phone.
DROPPED = ("name", "trunk", "sources", "notify", "hidden_check", "via", "server", "push", "auto_merge", "required_bots")
NAMING_FILES = ("culture_file", "instructions", "skills")
BARE_ROLE = "member"  # It is reminded of nothing when its turn ends.


class TeamFiles:
    def __init__(self, given, source, budget):
        self.given = given
        self.source = source
        self.path = shipped.teams().get(given.team) or Path(given.team).resolve()
        if not self.path.is_file():
            raise Problem(f"{given.team} is neither a template nor a file. See: rig templates")
        self.team = team.load(self.path)
        self.setup = given.setup or self.team.worktree.setup
        self.check = given.check or (self.team.check if (self.team.check or "").lower() != "none" else None)
        self.budget = budget

    def write(self, side, folder):
        """Write a side's team file in a folder, and return its path."""
        settings = self._for_team(folder) if side == "team" else self._for_bare_agent()
        settings |= {"name": "trial", "trunk": TRUNK}
        # The day's budget counts every seat, with a row or without. rig then stops the turns itself.
        settings["budget"] = settings.get("budget", {}) | {"per_row": self.budget, "per_day": self.budget}
        if self.setup:
            settings["worktree"] = {"setup": self.setup}
        if self.given.sandbox:
            settings["defaults"] = {"sandbox": True}
        return self._save(settings, folder)

    def _for_team(self, folder):
        settings = {"extends": str(self._copy(self.path, folder))}
        return settings | {"check": self.check} if self.check else settings

    def _for_bare_agent(self):
        given = self.given
        member = {
            "id": "agent",
            "role": BARE_ROLE,
            "runtime": given.agent,
            "model": given.model,
            "effort": given.effort,
        }
        settings = {
            "check": "none",
            "permissions": self.team.permissions,
            "pods": [{"id": "bare", "members": [member]}],
        }
        reserve = self.team.budget.reserve
        if reserve:
            shares = {window: f"{share:g}%" for window, share in reserve.items()}
            settings["budget"] = {"reserve": shares.get("*", shares)}
        return settings

    def _copy(self, path, folder):
        """Copy a team file, with those that it extends and the files that it names."""
        settings = _without_dropped(Document(path).data)
        if isinstance(settings.get("land"), dict):
            settings["land"] = _without_dropped(settings["land"])
        extends = settings.get("extends")
        if extends:
            base = shipped.teams().get(extends.strip().lower()) or (path.parent / extends).resolve()
            settings["extends"] = str(self._copy(base, folder))
        return self._save(_with_files_copied(settings, path.parent, folder), folder)

    def _save(self, settings, folder):
        text = json.dumps(settings, indent=1, ensure_ascii=False)
        if self.source.is_named_in(text):
            raise Problem(f"The team's settings name {self.source.path}, which holds the answers. Take that out.")
        path = Path(tempfile.mkdtemp(dir=folder)) / "rig.yaml"
        path.write_text(text)
        return path


def _without_dropped(settings):
    return {fold(key): value for key, value in settings.items() if fold(key) not in DROPPED}


def _with_files_copied(value, beside, folder, key=""):
    if isinstance(value, dict) and key not in ("vars", "env"):
        return {name: _with_files_copied(item, beside, folder, fold(name)) for name, item in value.items()}
    if isinstance(value, list):
        return [_with_files_copied(item, beside, folder, key) for item in value]
    if key not in NAMING_FILES or not isinstance(value, str) or (key == "skills" and "/" not in value):
        return value
    original = (beside / os.path.expanduser(value)).resolve()
    copy = Path(tempfile.mkdtemp(dir=folder)) / original.name
    (shutil.copytree if original.is_dir() else shutil.copy)(original, copy)
    return str(copy)
