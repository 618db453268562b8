"""Creating a mission's branch, and keeping it up to date with the trunk. What git cannot do alone becomes a row."""

import time
from collections.abc import Callable

from supervisor.context import Context
from supervisor.host.git import merging, remotes
from supervisor.landing.train import Train
from supervisor.model.errors import Interrupted, RigError
from supervisor.model.missions import BranchState, MissionBranch
from supervisor.model.rigs import Rig
from supervisor.model.rows import MissionPart, Priority
from supervisor.model.text import listed
from supervisor.seats import workspace
from supervisor.spec import prompts
from supervisor.work import mission_rows
from supervisor.work.transitions import file_row, integrator


def create(context: Context, rig: Rig, branch: MissionBranch, running: Callable[[], bool]) -> MissionBranch:
    """Create the mission's branch from the trunk, unless the user already has."""
    target = Train(context, rig.name, branch.name, running).trunk
    began = time.time()
    git = target.git
    tip = workspace.fresh_tip(rig, rig.rules.trunk)
    local_tip = git.commit(f"refs/heads/{branch.name}")
    shared_tip = remotes.tip(git, target.remote, branch.name) if target.remote else local_tip
    if not shared_tip and target.remote:
        if local_tip and not git.is_ancestor(local_tip, tip):
            raise RigError(
                f"it has commits of yours that {target.remote} lacks. Run: git push {target.remote} {branch.name}"
            )
        target.push(target.remote, branch.name, "", tip)
    elif not shared_tip:
        git.make_branch(branch.name, tip)
    followed_at = began if git.is_ancestor(tip, target.tip()) else 0
    return context.store.mission_branches.update(
        branch, state=BranchState.BUILDING, ours=not (local_tip or shared_tip), followed_at=followed_at
    )


def catch_up(context: Context, rig: Rig, branch: MissionBranch, running: Callable[[], bool]) -> None:
    """Merge the trunk into the mission's branch. The branch moves only once the merge has passed the check."""
    store = context.store
    began = time.time()
    if any(row.part == MissionPart.CATCH_UP for row in mission_rows.on_branch(branch, store.rows.open(rig.name))):
        return
    train = Train(context, rig.name, branch.name, running)
    git = train.git
    tip = train.trunk.tip()
    trunk = workspace.fresh_tip(rig, rig.rules.trunk)
    key = f"catch-up:{branch.id}:{trunk}"
    # If a row for this commit has ended without merging it, the user has let the branch go on as it is.
    if not git.is_ancestor(trunk, tip) and not store.rows.keyed(rig.name, key):
        if rig.rules.trunk in train.rig.broken_trunks:
            return
        merged = trunk if git.is_ancestor(tip, trunk) else _checked_merge(train, branch, tip, trunk, key)
        if not merged:
            return
        if not train.wanted() or not train.trunk.advance(tip, merged):
            raise Interrupted(f"{branch.name} or its rig changed")
        train.trunk.follow()
        store.log("mission.caught_up", rig, mission=branch.mission, branch=branch.name, commit=merged)
    store.mission_branches.update(branch, followed_at=began)


def _checked_merge(train: Train, branch: MissionBranch, tip: str, trunk: str, key: str) -> str | None:
    """Make the merge and check it. If it conflicts or fails, file a row for it and return None."""
    rig = train.rig
    checker = train.checker
    tree = checker.go_to(tip)
    conflicts = merging.merge(tree, trunk, f"Merge {rig.rules.trunk} into {branch.name}")
    if conflicts:
        _file_row(train, branch, key, conflicts=listed(conflicts, 40))
        return None
    merged = tree.head()
    run = checker.run(merged, branch.name)
    if not run.passed:  # One failure may be chance.
        run = checker.run(merged, branch.name)
    if run.passed:
        return merged
    on_trunk = Train(train.context, rig.name, rig.rules.trunk, train.running)
    on_trunk.tip = trunk
    if not on_trunk.examine_trunk():
        _file_row(train, branch, key, output=run.output)
    return None


def _file_row(train: Train, branch: MissionBranch, key: str, conflicts: str = "", output: str = "") -> None:
    store = train.store
    rig = train.rig
    values = {"branch": branch, "trunk": rig.rules.onto(rig.rules.trunk), "conflicts": conflicts, "output": output}
    values["onto"] = rig.rules.onto(branch.name)
    file_row(
        store,
        rig,
        f"Merge {rig.rules.trunk} into {branch.name}",
        prompts.compose(rig, "rows/catch-up", values),
        key=key,
        priority=Priority.URGENT,
        mission=branch.mission,
        base=branch.name,
        part=MissionPart.CATCH_UP,
        assignee=integrator(store, rig.name),
    )
