"""Task Master, Ralph, Backlog.md, and the exports of Jira and Linear."""

import json

import pytest

from supervisor.imports import gathering, reading, ticking
from supervisor.imports.upload import of_text
from supervisor.model.errors import BadInput
from supervisor.model.plan_entries import PlanEntry
from tests.support.plans import RALPH, TASK_MASTER, as_json, backlog_task, write

JIRA = """\
Summary,Issue key,Issue id,Issue Type,Status,Status Category,Resolution,Priority,Description,Comment,Comment,Parent,\
Inward issue link (Blocks)
Bell,TILL-10,910,Story,Fresh,To Do,,Highest,"Two steps:
- [ ] Buy it
- [ ] Hang it",01/Oct/30 9:00 AM;u1;Brass please,02/Oct/30 9:00 AM;u2;Not too loud,901,TILL-2
Gong,TILL-3,903,Story,Over,Done,Won't Do,Low,,,,901,
Drawer,TILL-2,902,Story,Shipped,Done,Done,Low,,,,901,
The till,TILL-1,901,Epic,Fresh,To Do,,Low,,,,,
"""
LINEAR = """\
ID,Team,Title,Description,Status,Priority,Project,Completed,Canceled,Archived,Parent issue,Blocked by
TIL-1,Shop,Rails,'- [ ] Oil them,Todo,Urgent,Till,,,,TIL-3,TIL-4
TIL-2,Shop,Gong,,Todo,Low,Till,,,2030-01-01,,
TIL-3,Shop,Drawer,Of oak,Todo,Low,Till,,,,,
TIL-4,Shop,Counter,,Shipped,Low,Till,2030-01-01,,,,
"""


def read(text, name):
    return reading.read(of_text(text, name, name))


def by_name(plan):
    return {item.name: item for item in plan.items}


def ticked(text, plan, *names):
    entry = PlanEntry(plan.format, section=plan.section, done_status=plan.done_status)
    return ticking.ticked(text.encode(), [entry._replace(tasks=by_name(plan)[name].tasks) for name in names]).decode()


def test_task_masters_subtasks_name_siblings_and_inherit_from_their_parent():
    items = by_name(read(as_json(TASK_MASTER), "tasks.json"))
    assert (items["2"].children, set(items["2.10"].after), items["2.1"].after) == (
        ("2.1", "2.10"),
        {"2.1", "1"},
        ("1",),
    )
    assert (items["2.1"].fields["priority"], "Pull it" in items["2.1"].fields["body"]) == ("urgent", True)
    assert "Of oak" in items["1"].fields["body"]


def test_task_master_is_read_without_tags_and_on_one_line():
    assert list(by_name(read(json.dumps(TASK_MASTER["master"]), "tasks.json"))) == ["1", "2", "2.1", "2.10"]


def test_task_masters_other_tags_are_named_and_the_one_in_use_is_read(tmp_path):
    tags = {**TASK_MASTER, "lights": {"tasks": [{"id": 1, "title": "Lamp"}]}}
    write(
        tmp_path, {".taskmaster/tasks/tasks.json": as_json(tags), ".taskmaster/state.json": '{"currentTag":"lights"}'}
    )
    plan = reading.read(gathering.gather(str(tmp_path / ".taskmaster"))[0])
    assert ([item.fields["summary"] for item in plan.items], "master" in plan.notes[0]) == (["1 Lamp"], True)


def test_task_masters_parent_is_done_with_its_last_subtask_and_nothing_else_changes():
    text = as_json(TASK_MASTER)
    plan = read(text, "tasks.json")
    assert ticked(text, plan, "2.1").count('"done"') == 1
    both = ticked(text, plan, "2.1", "2.10")
    assert (both.count('"done"'), both.replace('"done"', '"pending"')) == (3, text)


def test_ralphs_stories_go_one_at_a_time_on_its_branch():
    text = as_json(RALPH)
    plan = read(text, "prd.json")
    assert [(item.name, item.after) for item in plan.items] == [("US-001", ()), ("US-002", ("US-001",))]
    assert (plan.branch, "It opens" in plan.items[0].fields["body"]) == ("ralph/till", True)
    assert [story["passes"] for story in json.loads(ticked(text, plan, "US-001"))["userStories"]] == [False, True]
    reused = text.replace("ralph/till", "ralph/other")
    assert ticked(reused, plan, "US-001") == reused


def test_a_backlog_task_is_one_row_and_the_project_names_its_own_last_status(tmp_path):
    bell = backlog_task("02", "Bell: brass", more="dependencies:\n  - OLD-1\n")
    files = {"config.yml": 'statuses: ["To Do", "Shipped"]\n', "tasks/task-2 - Bell.md": bell}
    write(tmp_path / "backlog", {**files, "tasks/task-1 - Drawer.md": backlog_task(1, "Drawer", "shipped")})
    write(tmp_path / "backlog", {"drafts/task-3 - Gong.md": backlog_task(3, "Gong")})
    (upload,) = gathering.gather(str(tmp_path / "backlog"))
    plan = reading.read(upload)
    assert [(item.fields["summary"], item.state, item.after) for item in plan.items] == [
        ("task-1 Drawer", "done", ()),
        ("task-02 Bell: brass", "queued", ("1",)),
    ]
    assert all(text in plan.items[1].fields["body"] for text in ("Of oak", "## Success\n- [ ] #1 It is level"))
    assert ticked(bell, plan, "2") == bell.replace("To Do", "Shipped").replace("[ ]", "[x]")


def test_jiras_issues_come_oldest_first_with_every_comment_and_their_links():
    items = by_name(read(JIRA, "jira.csv"))
    states = {"TILL-1": "queued", "TILL-2": "done", "TILL-3": "cancelled", "TILL-10": "queued"}
    assert [(name, item.state) for name, item in items.items()] == list(states.items())
    bell = items["TILL-10"]
    assert (bell.after, bell.fields["mission"], bell.fields["priority"]) == (("TILL-2",), "The till", "critical")
    assert all(text in bell.fields["body"] for text in ("- [ ] Hang it", "Brass please", "Not too loud"))
    assert items["TILL-1"].children == ("TILL-2", "TILL-3", "TILL-10")


def test_linears_dates_decide_and_a_parent_may_come_later():
    items = by_name(read(LINEAR, "export.txt"))
    assert [item.state for item in items.values()] == ["queued", "cancelled", "queued", "done"]
    assert (items["TIL-3"].children, items["TIL-1"].after) == (("TIL-1",), ("TIL-4",))
    assert items["TIL-1"].fields["body"].startswith("- [ ] Oil them")


@pytest.mark.parametrize(
    ("text", "name", "error"),
    [
        ("a,b\n- [ ] 1,2\n", "x.csv", "no export of Jira"),
        (LINEAR.replace("Gong", ""), "x.csv", "x.csv:3: it has no Title"),
        (as_json(RALPH).replace('"Bell"', '""'), "prd.json", "prd.json:5: this story has no title"),
        (as_json(TASK_MASTER).replace('"Knob",', '"Knob"'), "tasks.json", r"tasks.json:\d+: not JSON"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(text, name, error):
    with pytest.raises(BadInput, match=error):
        read(text, name)


def test_any_table_with_titles_is_read_and_two_tasks_with_one_title_stay_two():
    text = "Title,Description,Priority,Parent,Status,Size\nTill,,,,,\nLint,All,2,Till,,XL\nLint,,,Till,Done,\n"
    till, first, second = read(text, "plan.csv").items
    assert (till.children, first.key == second.key, second.state) == (("Lint", "Lint (line 4)"), False, "done")
    assert (first.fields["priority"], "- Size: XL" in first.fields["body"]) == ("urgent", True)


def test_a_builders_statuses_are_put_back_and_its_other_edits_stay():
    task = backlog_task(1, "Drawer")
    edited = task.replace("Of oak.", "Of elm.")
    marked = edited.replace("To Do", "Done").replace("[ ]", "[x]")
    assert ticking.with_marks_of(task.encode(), marked.encode()).decode() == edited
    edited = as_json(TASK_MASTER).replace("Of oak", "Of elm")
    marked = edited.replace("pending", "done")
    assert ticking.with_marks_of(as_json(TASK_MASTER).encode(), marked.encode()).decode() == edited
