"""The wall time of a plan with dependencies and scopes, against a lower bound for any supervisor.

Every row has four steps of fixed length: its build, the check before its review, its review, and the check at landing.
A row starts only when those that it comes after have landed, which gives each step an earliest start, and a least time
from its end to the plan's. The builders, the reviewers, the check slots and each shared scope can each serve only so
many rows at once. So any n steps that need one of those take at least: the earliest of their starts, then
ceil(n / places) steps, then the least of their times to the end. The bound is the greatest such sum. With n = 1, that
is the critical path.

The checks at landing take no slot in the bound, since rows can share them. rig leaves one out if the trunk has not
moved since the row's own check, so the bound without any of them is printed too.

The lengths are a fifteenth of a ten-minute build, a review of two and a half minutes and a one-minute check. rig's own
overhead is not scaled, and so weighs fifteen times as much as it does with those.
"""

import math
import random
import time
from typing import NamedTuple

from supervisor.ops import rows
from supervisor.runtimes.claude import Claude
from supervisor.session import Session
from tests.bench.crew import Crew
from tests.support.world import BUILDER, REVIEWER, until

SEED = 1
ROWS = 60
BUILDERS = 8
REVIEWERS = 4
SLOTS = 2  # The default on a machine of up to eleven cores.
BUILD = 40
REVIEW = 10
CHECK = 4
SHARED_FOLDERS = 8
LONGEST_CHAIN = 5
# A turn is as long as its sleep. The commands that end it count as rig's overhead.
TURN = f"""
case $RIG_SEAT in
*reviewer*) sleep {REVIEW}; rig approve --summary Read ;;
*) sleep {BUILD}
   for folder; do mkdir -p $folder; echo $1 >>$folder/file; done
   git add -A && git commit -qm Change && rig done --summary Built ;;
esac >/dev/null
"""


class Task(NamedTuple):
    after: list[int]  # Earlier tasks, by their places in the plan.
    folders: list[str]  # Its scope. The first is its own.


class Step(NamedTuple):
    earliest_start: float
    least_after: float


def make_plan(seed):
    """Six in ten tasks come after one or two others, and three in ten share a folder."""
    dice = random.Random(seed)
    tasks = []
    depths = []
    for number in range(ROWS):
        earlier = [other for other, depth in enumerate(depths) if depth < LONGEST_CHAIN]
        after = dice.sample(earlier, min(len(earlier), dice.choice((0, 0, 1, 1, 2))))
        shared = [f"shared{dice.randrange(SHARED_FOLDERS)}/"] if dice.random() < 0.3 else []
        tasks.append(Task(after, [f"part{number}/", *shared]))
        depths.append(1 + max((depths[other] for other in after), default=0))
    return tasks


def least_time(steps, length, places):
    """The bound from one resource, which serves so many of these steps at once."""
    least = 0
    for start in {step.earliest_start for step in steps}:
        for after in {step.least_after for step in steps}:
            count = sum(step.earliest_start >= start and step.least_after >= after for step in steps)
            if count:
                least = max(least, start + math.ceil(count / places) * length + after)
    return least


def lower_bound(tasks, landing_check=CHECK):
    whole = BUILD + CHECK + REVIEW + landing_check
    ahead = []
    for task in tasks:
        ahead.append(max((ahead[other] + whole for other in task.after), default=0))
    behind = [0] * len(tasks)
    for number in reversed(range(len(tasks))):
        for other in tasks[number].after:
            behind[other] = max(behind[other], behind[number] + whole)

    def bound(offset, length, places, folder=None):
        steps = [
            Step(ahead[number] + offset, whole - offset - length + behind[number])
            for number, task in enumerate(tasks)
            if folder is None or folder in task.folders
        ]
        return least_time(steps, length, places)

    folders = {folder for task in tasks for folder in task.folders}
    return max(
        bound(0, BUILD, BUILDERS),
        bound(BUILD, CHECK, SLOTS),
        bound(BUILD + CHECK, REVIEW, REVIEWERS),
        *(bound(0, whole, 1, folder) for folder in folders),
    )


def run(crew, tasks):
    """Return the seconds from the moment that the tasks are stored until the last has landed."""
    human = Session(crew.context, None, actor="human")
    script = crew.world.root / "turn.sh"
    script.write_text(TURN)
    numbers = []
    with crew.store.transaction():
        for task in tasks:
            fields = {"summary": f"Write {task.folders[0]}", "body": f"run: sh {script} {' '.join(task.folders)}"}
            fields |= {"scope": task.folders, "after": [numbers[other] for other in task.after]}
            numbers.append(rows.create(human, fields)["id"])
    began = time.time()
    until(lambda: not crew.store.rows.counts("shop"), 3 * lower_bound(tasks))
    landed = [crew.store.rows.get(number) for number in numbers]
    assert all(row.landed_as and not row.rounds for row in landed)
    return max(row.moved_at for row in landed) - began


def measure():
    tasks = make_plan(SEED)
    with Crew(Claude.paste_delay) as crew:
        runs = crew.world.root / "runs"
        team = (BUILDER | {"count": BUILDERS}, REVIEWER | {"count": REVIEWERS})
        crew.up(*team, check=f"echo >>{runs}; sleep {CHECK}", heavy={"slots": SLOTS})
        until(lambda: crew.context.rig("shop").trunk_check.passed)
        runs.unlink()
        took = run(crew, tasks)
        checks = len(runs.read_text())
        # A row by itself waits for nothing. The trunk does not move, so its one check serves for landing too.
        alone = run(crew, [Task([], ["alone/"])]) - BUILD - CHECK - REVIEW
    bound = lower_bound(tasks)
    detail = (
        f"{took:.0f} s against {bound} s ({lower_bound(tasks, 0)} s with no checks at landing); "
        f"{checks} runs of the check; a row by itself has an overhead of {alone:.1f} s"
    )
    yield f"wall time of a plan of {ROWS} rows", took / bound, 1.15, detail
