"""Each limit past which rig refuses, and how to go past it. The size is read from the manual's own words."""

import json
from collections.abc import Callable
from typing import NamedTuple

from supervisor.inbox import messages
from supervisor.landing import standing_approvals
from supervisor.ops import asks, schedules, standing_rules
from tests.limits.scene import BUILDER, REVIEWER, each, http, nested, rig, tool

HUGE = 8 << 30  # Bytes. Eight times the cap on memory.


class Refusal(NamedTuple):
    line: str  # How its line in limits.md starts, or the page that states it.
    stated: str
    said: str  # A pattern for the refusal.
    job: Callable  # Takes the scene and a size.
    far: int = 0  # A size at which carelessness would be costly.
    step: int = 1  # From the limit to the first size that is refused.


def aliases(scene, count):
    """A few lines that stand for about `count` values."""
    lines = ["vars:", "  a0: &a0 [x, x, x, x, x, x, x, x, x, x]"]
    for level in range(1, len(str(count)) - 1):
        lines.append(f"  a{level}: &a{level} [{', '.join([f'*a{level - 1}'] * 10)}]")
    return scene.up_from("\n".join(lines))


def chain(scene, count):
    """A team file that extends this many others."""
    scene.file("1.yaml", scene.desk.world.team_file().read_text())
    for number in range(2, count + 1):
        scene.file(f"{number}.yaml", f"extends: {number - 1}.yaml")
    return scene.up_from(f"extends: {count}.yaml")


def stages(scene, count):
    return scene.up(flows={"long": {"stages": [{"name": f"s{number}", "kind": "work"} for number in range(count)]}})


def skill(scene, size):
    start = "---\nname: big\ndescription: Big\n---\n"
    scene.file("big/SKILL.md", start)
    return scene.up({"skills": [str(scene.text(size - len(start), "big/data").parent)]})


def more_rules(scene, size):
    standing_rules.add(scene.desk.human, "y" * 4000, None)
    return rig("rule", "--text-file", scene.text(size - 4000))


def one_more_schedule(scene, count):
    for number in range(count - 1):
        schedules.add(scene.desk.human, {"every": "1h"}, BUILDER, f"Tick {number}", {}, None)
    return rig("schedule", "add", "--every", "1h", "--summary", "One more")


def one_more_approval(scene, count):
    desk = scene.desk
    for number in range(count - 1):
        with desk.store.transaction():
            standing_approvals.add(desk.context, desk.rig, "human", (f"{number}/",), "Routine")
    return rig("approvals", "add", "--path", "more/", "--reason", "One more")


def one_more_message(scene, count):
    store = scene.desk.store
    with store.transaction():
        for number in range(count - 1):
            messages.post(store, store.seats.get(BUILDER), f"Note {number}", "human")
    return rig("send", BUILDER, "One more")


def one_more_ask(scene, count):
    job = scene.as_builder("ask", "One more?")
    for number in range(count - 1):
        asks.ask(scene.desk.acting(BUILDER), f"Question {number}?")
    return job


def long_answer(scene, size):
    asks.ask(scene.desk.held(scene.desk.create()), "Which?")
    return rig("answer", 1, "--text-file", scene.text(size))


def comments_on_lines(scene, count):
    return scene.in_review("queue", "comment", 1, *["--line", "a:1", "Why?"] * count)


def proof(scene, files):
    return scene.in_review("proof", "add", 1, "--kind", "speed", "--verdict", "pass", "--summary", "Fast", *files)


def plans(scene, count):
    for number in range(count):
        scene.file(f"specs/{number}/tasks.md", "- [ ] One task\n")
    return rig("queue", "import", scene.folder / "specs")


def items(scene, count):
    return scene.plan("".join(f'{{"summary":"{number}"}}\n' for number in range(count)), "rows.jsonl")


def table_rows(scene, count):
    return scene.plan("Summary,Issue key\n" + "".join(f"a,K-{number}\n" for number in range(count)), "rows.csv")


def stories(scene, count):
    listed = [{"id": str(number), "title": "a", "passes": False} for number in range(count)]
    return scene.plan(json.dumps({"userStories": listed}), "prd.json")


def bullets(scene, count):
    """Within every other limit."""
    return scene.plan(("- " * 19 + "a\n") * (count // 19 + 1))


def links(scene, count):
    """Each task of the second phase waits for every task of the first."""
    side = int(count**0.5) + 1
    phases = [
        f"## Phase {phase}: Work\n\n" + "".join(f"- [ ] T{phase * side + n} [P] Do {phase}-{n}\n" for n in range(side))
        for phase in (1, 2)
    ]
    return scene.plan("# Tasks: Till\n\n" + "\n".join(phases), "tasks.md")


def large_commit(scene, size):
    job = scene.as_builder("done", "--summary", "Built")
    scene.desk.commit(scene.desk.acting(BUILDER), {"large.txt": "x" * size})
    return job


def sources(scene, count):
    return scene.up(sources=[{"name": f"s{number}", "command": f"echo {number}"} for number in range(count)])


def declared_body(path):
    return lambda scene, size: http("POST", path, headers={"Content-Length": str(size), "X-Hub-Signature-256": "0"})


def text_for(*words):
    return lambda scene, size: rig(*words, scene.text(size))


OVER_1_MIB = "1 MiB|1,048,576"
OVER_64_KIB = f"64 KiB|65,536|{OVER_1_MIB}"
REFUSALS = [
    Refusal("A team file", "1 MiB", OVER_1_MIB, lambda s, n: rig("up", s.text(n, "team.yaml", "#")), HUGE),
    Refusal(
        "A team file",
        "32 levels",
        "32 deep|maximum nesting depth",
        lambda s, n: s.up_from(f"vars: {nested(n)}"),
        500_000,
    ),
    Refusal("A team file", "100,000 values", "100,000 values", aliases, 10**25),
    Refusal("Files chained", "16", "16", chain, 2000),
    Refusal("Seats", "1,000", "1,?000", lambda s, n: s.up({"count": n}), 10**12),
    Refusal("One host", "1,000 seats", "1000", lambda s, n: rig("host", "join", "--capacity", n), 10**30),
    Refusal("One host", "50 labels", "50 labels", lambda s, n: rig("host", "join", *each("--label", n)), 20_000),
    Refusal("A name", "48 characters", "48", lambda s, n: s.up({"id": "x" * n}), 500_000),
    Refusal(
        "A role's prompt",
        "100,000 bytes",
        f"100,000 bytes|{OVER_1_MIB}",
        lambda s, n: s.up({"instructions": [str(s.text(n))]}),
        HUGE,
    ),
    Refusal("Standing rules", "8,000 bytes", f"8,000|{OVER_1_MIB}", more_rules, HUGE),
    Refusal("A flow", "32 stages", "32", stages, 20_000),
    Refusal("A list of models", "8 steps", "8", lambda s, n: s.up({"model": each("m", n)}), 50_000),
    Refusal("Planners", "8", "8 planners", lambda s, n: rig("plan", *["--runtime=scripted"] * n), 20_000),
    Refusal("Schedules", "200", "200 schedules", one_more_schedule),
    Refusal("Standing approvals", "200", "200 standing", one_more_approval),
    Refusal("Destinations", "20", "20", lambda s, n: s.up(notify={"to": ["desktop"] * n}), 50_000),
    Refusal("A skill", "50 MiB", "50 MiB", skill, HUGE),
    Refusal("A secret", "6 bytes", "6", text_for("secret", "set", "KEY", "--value-file"), step=-1),
    Refusal("A secret", "64 KiB", OVER_64_KIB, text_for("secret", "set", "KEY", "--value-file"), HUGE),
    Refusal("A message", "1 MiB", OVER_1_MIB, text_for("send", BUILDER, "--text-file"), HUGE),
    Refusal("A message", "1 MiB", OVER_1_MIB, lambda s, n: s.create("--body-file", s.text(n)), HUGE),
    Refusal("Messages waiting", "1,000", "1000 messages", one_more_message),
    Refusal("A post", "256 KiB", f"256 KiB|262,144|{OVER_1_MIB}", text_for("room", "say", "--text-file"), HUGE),
    Refusal("A row's summary", "1,000 bytes", "1,000", text_for("queue", "create", "--summary-file"), 1 << 20),
    Refusal("The summary of", "64 KiB", OVER_64_KIB, lambda s, n: s.as_builder("done", "--summary-file", s.text(n))),
    Refusal(
        "The summary of",
        "64 KiB",
        OVER_64_KIB,
        lambda s, n: s.in_review("approve", "--summary-file", s.text(n), seat=REVIEWER),
    ),
    Refusal("The summary of", "64 KiB", OVER_64_KIB, lambda s, n: s.as_builder("ask", "--text-file", s.text(n))),
    Refusal("The summary of", "64 KiB", OVER_64_KIB, long_answer, HUGE),
    Refusal(
        "The summary of",
        "64 KiB",
        OVER_64_KIB,
        lambda s, n: s.in_review("queue", "comment", 1, "--text-file", s.text(n)),
    ),
    Refusal("Comments on lines", "100", "100 comments", comments_on_lines, 10_000),
    Refusal("A search", "1,000 bytes", "1,000", lambda s, n: rig("queue", "list", "--search", "x" * n), 100_000),
    Refusal("A hand-over", "12,000 bytes", "12,000", text_for("seat", "note", BUILDER, "--text-file"), 1 << 20),
    Refusal("A scope", "200 patterns", "200|1,?000", lambda s, n: s.create(*each("--scope", n)), 20_000),
    Refusal("A scope", "500 characters", "500", lambda s, n: s.create("--scope", ("*a" * n)[:n]), 100_000),
    Refusal("A row's `--verify`", "20", "20|1,?000", lambda s, n: s.create(*each("--verify", n)), 20_000),
    Refusal("A row's `--verify`", "1,000 bytes", "1,000", lambda s, n: s.create("--verify", "x" * n), 100_000),
    Refusal("A row's `--attempts`", "5", "5", lambda s, n: s.create("--attempts", n), 10**12),
    Refusal("Open asks", "20", "20 questions", one_more_ask),
    Refusal("Options in", "20", "20 options", lambda s, n: s.as_builder("ask", "Which?", *each("--option", n)), 20_000),
    Refusal("A proof's files", "20", "20 files", lambda s, n: proof(s, s.files(n)), 2000),
    Refusal("A proof's files", "25 MiB", "25 MiB", lambda s, n: proof(s, s.files(1, n)), HUGE),
    Refusal("Files attached", "20", "20 files", lambda s, n: s.create(*s.files(n)), 2000),
    Refusal("Files attached", "25 MiB", "25 MiB", lambda s, n: s.create(*s.files(2, n // 2 + 1)), HUGE),
    Refusal("An import", "64 MiB", "64 MiB", text_for("queue", "import"), HUGE),
    Refusal("An import", "500 plans", "500", plans, 5000),
    Refusal("An import", "50,000 items", "50,000", items, 2_500_000),
    Refusal("An import", "50,000 items", "50,000", table_rows, 5_000_000),
    Refusal("An import", "50,000 items", "50,000", stories, 1_200_000),
    Refusal("An import", "50,000 items", "50,000", lambda s, n: s.plan("- [ ] a\n" * n), 199_000),
    Refusal("A Markdown plan", "8 MiB", "8 MiB", lambda s, n: s.plan("- [ ] a".ljust(n, "a")), 60 << 20),
    Refusal("A Markdown plan", "200,000 lines", "200,000", lambda s, n: s.plan("- [ ] a" + "\n" * n), 60 << 20),
    Refusal("A Markdown plan", "20 levels", "20 deep", lambda s, n: s.plan("- " * n + "[ ] a"), 50_000),
    Refusal("A Markdown plan", "200,000 bullets", "200,000 bullets", bullets, 3_500_000),
    Refusal("A Markdown plan", "1,000,000 links", "1,000,000 links", links, 20_000**2),
    Refusal(
        "A published event",
        "64 KiB",
        OVER_64_KIB,
        lambda s, n: rig("events", "publish", "a.b", json.dumps({"a": "x" * (n - 9)})),
    ),
    Refusal(
        "A published event",
        "32 levels",
        "32 deep",
        lambda s, n: rig("events", "publish", "a.b", f'{{"a": {nested(n - 1)}}}'),
        30_000,
    ),
    Refusal("A committed file", "50 MB", "50 MB", large_commit),
    Refusal("A request's body", "8 MiB", "413", declared_body("/api/rows"), HUGE),
    Refusal("A request's body", "8 MiB", "413", lambda s, n: http("POST", "/api/rows", spaces=n)),
    Refusal("A request's body", "25 MiB", "413", declared_body("/webhook"), HUGE),
    Refusal(
        "A request's body",
        "1 MiB",
        OVER_1_MIB,
        lambda s, n: http("POST", "/api/messages", body={"seat": BUILDER, "text": "x" * n}),
        7 << 20,
    ),
    Refusal("A page", "1,000 items", "1,?000", lambda s, n: http("GET", f"/api/rows?limit={n}"), 10**30),
    Refusal(
        "An idempotency key",
        "255 characters",
        "255",
        lambda s, n: http("POST", "/api/rows", body={"summary": "A"}, headers={"Idempotency-Key": "k" * n}),
        10_000,
    ),
    Refusal("The `timeout`", "10 minutes", "10m", lambda s, n: tool("wait", row=1, timeout=f"{n}s"), 10**8),
    Refusal("The `limit`", "1,000", "1,?000", lambda s, n: tool("queue_list", limit=n), 10**30),
    Refusal("how-to/sources.md", "20 sources", "20", sources, 10_000),
]
