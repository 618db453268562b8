import json

import pytest

from tests.support.world import BUILDER, REVIEWER


def bead(name, status="open", needs=(), **more):
    links = [{"issue_id": name, "depends_on_id": other, "type": kind} for kind, other in needs]
    return {"id": name, "title": f"Do {name}", "status": status, "priority": 2, "dependencies": links, **more}


def lines(*entries):
    return "".join(f"{json.dumps(entry)}\n" for entry in entries)


BEADS = lines(
    {"_type": "memory", "key": "k", "value": "v"},
    bead("a", needs=[("blocks", "b"), ("blocks", "gone"), ("related", "c"), ("parent-child", "e")], priority=0),
    bead("b", "closed", description="PROBLEM: It was slow"),
    bead("c", "deferred", needs=[("blocked-by", "a")]),
    bead("d", "in_progress", labels=["contract:draft"]),
    bead("e", issue_type="epic"),
)


@pytest.fixture
def load(world):
    world.up(BUILDER, REVIEWER)
    world.rig("pause")
    return lambda text, *options, **how: world.rig("queue", "import", "-", *options, input=text, **how)


def test_a_beads_export_comes_in_whole_once_and_survives_a_round_trip(world, load):
    assert "Would add 5" in load(BEADS, "--dry-run").stdout
    assert world.json("queue", "list", "--all") == []
    assert "gone" in load(BEADS).stderr
    assert "Added 0" in load(BEADS).stdout
    rows = {row["summary"][-1]: row for row in world.json("queue", "list", "--all")}
    assert [rows[name]["state"] for name in "abcde"] == ["queued", "done", "blocked", "draft", "queued"]
    assert (rows["a"]["after"], rows["a"]["priority"], rows["a"]["mission"]) == ([rows["b"]["id"]], "critical", "Do e")
    assert (rows["c"]["after"], rows["b"]["contract"]) == ([rows["a"]["id"]], {"problem": "It was slow"})
    world.create("No key", "--scope", "src/", "--success", "Yes", "--after", rows["a"]["id"])
    exported = world.rig("queue", "export").stdout
    assert "Added 0" in load(exported).stdout
    world.up(BUILDER, name="copy")
    world.rig("pause", "copy")
    load(exported, "--rig", "copy")
    for old, new in zip(
        map(json.loads, exported.splitlines()), world.json("queue", "export", "--rig", "copy"), strict=True
    ):
        assert new | {"created_at": 0} == old | {
            "id": old["id"] + 6,
            **{key: [n + 6 for n in old[key]] for key in ("after", "children")},
            "created_at": 0,
        }
    assert [world.json("queue", "release", rows[name]["id"])["state"] for name in "cd"] == ["queued", "queued"]


def test_a_line_that_cannot_be_read_is_named_and_nothing_is_added(world, load):
    bad = {
        "{nonsense\n": ":2: not JSON",
        lines(bead("y", priority=9)): ":2: its priority",
        lines(bead("y") | {"title": " "}): ":2: The summary is empty",
        lines(bead("y", needs=[("blocks", "y")])): ":2: y wait for each other",
        lines(bead("x")): ":2: x is also on line 1",
        lines({"summary": "y", "flow": "nope"}): ":2: There is no flow",
    }
    for text, error in bad.items():
        assert error in load(lines(bead("x")) + text, status=2).stderr
    assert world.json("queue", "list", "--all") == []


def test_an_epic_is_done_when_its_children_are(world, load):
    load(json.dumps([bead("a", "closed", needs=[("parent-child", "e")]), bead("e", issue_type="epic")], indent=1))
    world.row_becomes(2, state="done", authors=[])


def test_two_plans_share_no_task_and_one_put_in_between_is_waited_for(world, load):
    load("# One\n- [ ] Test\n- [ ] Deploy\n")
    load("# Two\n- [ ] Test\n")
    load("# One\n- [ ] Test\n- [ ] Back up\n<!-- gate -->\n- [ ] Deploy\n")
    assert [row["after"] for row in world.json("queue", "list")] == [[], [4], [], [1]]
