"""The setup and the check of a commit: the team file's, or else those that its files call for."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from supervisor.context import Context
from supervisor.host.git.repository import Git
from supervisor.model.rigs import Rig
from supervisor.model.settings import RigSettings
from supervisor.spec import detect


class Recipe(NamedTuple):
    """How one commit is set up and checked."""

    setup: str | None
    check: str | None
    caches: tuple[str, ...]
    steps: tuple[str, ...] = ()  # The commands that a detected check is made of.


def at(git: Git, commit: str) -> detect.Commands:
    """Detect the commands that a commit's files call for."""
    return _at(git.path, commit)


@lru_cache(maxsize=64)
def _at(repo: Path, commit: str) -> detect.Commands:
    git = Git(repo)

    def read(name: str) -> str:
        return git.run("cat-file", "blob", f"{commit}:{name}")

    entries = (entry.partition("\t") for entry in git.paths("ls-tree", "-r", commit))
    return detect.commands(detect.Project({name for kind, _, name in entries if " blob " in kind}, read))


def setup_for(rules: RigSettings, git: Git, commit: str) -> tuple[str | None, tuple[str, ...]]:
    """Find the setup command, and the files whose change calls for it again."""
    if "setup" not in rules.detected:
        return rules.setup, rules.setup_on
    commands = at(git, commit)
    setup_on = commands.setup_on if "setup_on" in rules.detected else rules.setup_on
    return detect.script(commands.setups), setup_on


def recipe(rules: RigSettings, git: Git, commit: str, trunk: str) -> Recipe:
    """Work out how a commit that is to land on `trunk` is checked.

    It must pass the trunk's check as well as its own, so that a branch cannot swap the one that judges it.
    """
    check = rules.check
    steps: list[detect.Step] = []
    if "check" in rules.detected:
        own = at(git, commit).checks
        from_trunk = [step for step in at(git, trunk).checks if not step.folder or git.has_path(commit, step.folder)]
        steps = list(dict.fromkeys([*from_trunk, *own]))
        check = detect.script(steps) or rules.check
    caches = at(git, commit).caches if "keep" in rules.detected else rules.keep
    return Recipe(setup_for(rules, git, commit)[0], check, caches, tuple(step.command for step in steps))


def follow_trunk(context: Context, name: str) -> Rig:
    """Bring the rig's detected settings, which prompts and reports show, up to the trunk as last fetched."""
    rig = context.rig(name)
    if not {"check", "setup"}.intersection(rig.rules.detected):
        return rig
    git = Git(rig.repo)
    tip = git.tip(rig.rules.tip_of(rig.rules.trunk))
    setup, setup_on = setup_for(rig.rules, git, tip)
    check = detect.script(at(git, tip).checks) if "check" in rig.rules.detected else rig.rules.check
    rules = rig.rules._replace(check=check, setup=setup, setup_on=setup_on)
    with context.store.transaction():
        if rules != rig.rules and context.rig(name).rules == rig.rules:
            context.store.rigs.update(rig, rules=rules)
            context.store.log("trunk.detected", rig, commit=tip, check=check, setup=setup)
    return context.rig(name)
