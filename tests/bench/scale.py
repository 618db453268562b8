"""A large mission, and many rows that wait to land behind a file of the user's, each beside a tenth of itself."""

import resource
import shlex
import statistics
import time

from supervisor.ops import rows
from supervisor.runtimes.claude import Claude
from supervisor.session import Session
from tests.bench.crew import Crew
from tests.bench.growth import metered
from tests.support.world import BUILDER, REVIEWER, RIG, until

TARGET = 12
EACH_ROW_TARGET = 1.5  # The first few rows have fewer others to be tried against, and they are half of ten.
MISSION_ROWS = 200
WAITING_ROWS = 10
WATCHED = 30  # Seconds, which take in one audit of the rows.
GAP = 8  # Lines between two rows' edits, so that they merge.
TURN = """
case $RIG_SEAT in
*reviewer*) rig approve --summary Read ;;
*) sed -i "$1s/$/ changed/" notes && git commit -qam Change && rig done --summary Built ;;
esac >/dev/null
"""


def scope_of(number):
    """Two patterns. Most are the row's own, and some reach over many other rows' files."""
    package = f"src/package{number // 50}/"
    if number % 50 == 49:
        return [package, "*.md"]
    return [f"{package}module{number}/", f"tests/test_module{number}_*.py"]


def add_mission(crew, count):
    """A quarter of the rows come after another. Return the number of the last."""
    human = Session(crew.context, None, actor="human")
    last = None
    with crew.store.transaction():
        for number in range(count):
            fields = {"summary": f"Task {number}", "body": "run: sleep 3600", "mission": "large"}
            fields |= {"scope": scope_of(number), "after": [last] if number % 4 == 1 else []}
            last = rows.create(human, fields)["id"]
    return last


def command_cpu(crew, *words):
    def children():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    def once():
        before = children()
        crew.call(RIG, *map(str, words))
        return children() - before

    return min(once() for _ in range(3))


def mission(count):
    """Return the CPU and memory of each step, and the other measures."""
    steps = {}
    with Crew(Claude.paste_delay) as crew:
        *builders, reviewer = sorted(crew.up(BUILDER | {"count": 4}, REVIEWER, witness=True))
        last = add_mission(crew, count)
        added = time.time()
        with metered(crew, steps, "until the first brief"):
            first_brief = crew.heard() - added
        crew.heard(len(builders) - 1)
        with metered(crew, steps, f"{WATCHED} s of work"):
            time.sleep(WATCHED)
        delays = []
        with metered(crew, steps, "five messages"):
            for _ in range(5):
                sent = time.time()
                crew.call(RIG, "send", reviewer, "hello")
                delays.append(crew.heard() - sent)
                time.sleep(1)
        return steps, {
            "seconds to the first brief": first_brief,
            "seconds to deliver a message": statistics.median(delays),
            "CPU of rig queue why": command_cpu(crew, "queue", "why", last),
            "CPU of rig mission show": command_cpu(crew, "mission", "show", "large"),
        }


def showing(count):
    with Crew(Claude.paste_delay) as crew:
        crew.up(BUILDER, REVIEWER, witness=True)
        add_mission(crew, count)
        return {}, {"CPU of rig mission show": command_cpu(crew, "mission", "show", "large")}


def waiting(count):
    """Each row changes its own line of one file, and has no scope. The user has edited that file."""
    steps = {}
    with Crew(Claude.paste_delay, trace_git=True) as crew:
        world = crew.world
        notes = "".join(f"line {number}\n" for number in range(GAP * 10 * WAITING_ROWS))
        world.commit({"notes": notes})
        crew.up(BUILDER | {"count": 2}, REVIEWER, check="true")
        (world.repo / "notes").write_text(notes + "The user's\n")
        human = Session(crew.context, None, actor="human")
        script = world.root / "turn.sh"
        script.write_text(TURN)

        def all_wait():
            time.sleep(0.5)
            return all("in the way" in row.problems.last_error for row in crew.store.rows.open("shop"))

        with metered(crew, steps, "until they all wait"):
            with crew.store.transaction():
                for number in range(count):
                    turn = shlex.join(["sh", str(script), str(GAP * number + 1)])
                    rows.create(human, {"summary": f"Task {number}", "body": f"run: {turn}"})
            until(all_wait, 20 * count)
        crew.heard(2 * count)
        before = crew.git_commands()
        with metered(crew, steps, f"{WATCHED} s of waiting"):
            time.sleep(WATCHED)
        others = {
            "merges for each row until they all wait": (before.count("merge") + before.count("merge-tree")) / count,
            f"git processes in {WATCHED} s of waiting": len(crew.git_commands()) - len(before),
        }
        added = time.time()
        rows.create(human, {"summary": "One more", "flow": "task", "body": "run: rig done --summary Done >/dev/null"})
        others["seconds to the first brief"] = crew.heard() - added
        with metered(crew, steps, "until they have all landed"):
            world.git("checkout", "notes")
            until(lambda: time.sleep(0.5) or not crew.store.rows.counts("shop"), 20 * count)
        assert (world.repo / "notes").read_text().count("changed") == count
        return steps, others


def compared(label, run, count):
    few_steps, few = run(count)
    many_steps, many = run(10 * count)
    label = f"{10 * count:,} {label}"
    for name, (cpu, _) in few_steps.items():
        more_cpu = many_steps[name][0]
        yield f"{label}: CPU, {name}", more_cpu / cpu, TARGET, f"{more_cpu:.2f} s against {cpu:.2f} s"
    if few_steps:
        size, more = (max(size for _, size in steps.values()) for steps in (few_steps, many_steps))
        yield f"{label}: memory", more / size, TARGET, f"{more:.0f} MB against {size:.0f} MB"
    for name, figure in few.items():
        target = EACH_ROW_TARGET if "each row" in name else TARGET
        yield f"{label}: {name}", many[name] / figure, target, f"{many[name]:.4g} against {figure:.4g}"


def measure():
    yield from compared("rows", mission, MISSION_ROWS)
    yield from compared("rows", showing, 500)
    yield from compared("waiting", waiting, WAITING_ROWS)
