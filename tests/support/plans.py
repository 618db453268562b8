"""Small plans in other tools' formats, and importing them at the desk as `rig queue import` does."""

import json

from supervisor.imports import gathering
from supervisor.ops import imports

FEATURE = "specs/001-till"
TASKS = f"{FEATURE}/tasks.md"
SPEC_KIT = """# Tasks: Till

- [P] marks tasks that may run together

## Phase 1: Setup

**Purpose**: Have somewhere to put things

- [ ] T001 Make the counter in counter.txt

## Phase 2: Foundational

- [ ] T002 [P] Add the drawer in drawer.txt
- [ ] T003 [P] Add the bell in bell.txt
- [ ] T004 Wire them up (depends on T002-T003)
"""
TASK_MASTER = {
    "master": {
        "tasks": [
            {"id": 1, "title": "Counter", "details": "Of oak", "status": "pending", "dependencies": []},
            {
                "id": "2",
                "title": "Drawer",
                "status": "pending",
                "priority": "high",
                "dependencies": [1],
                "testStrategy": "Pull it",
                "subtasks": [
                    {"id": 1, "title": "Rails", "status": "pending"},
                    {"id": 10, "title": "Knob", "status": "pending", "dependencies": [1]},
                ],
            },
        ],
        "metadata": {},
    }
}
RALPH = {
    "project": "Till",
    "branchName": "ralph/till",
    "userStories": [
        {"id": "US-002", "title": "Bell", "acceptanceCriteria": ["It rings"], "priority": 2, "passes": False},
        {"id": "US-001", "title": "Drawer", "acceptanceCriteria": ["It opens"], "priority": 1, "passes": False},
    ],
}


def as_json(value):
    return json.dumps(value, indent=2) + "\n"


def backlog_task(number, title, status="To Do", more=""):
    front = f"id: task-{number}\ntitle: {title}\nstatus: {status}\nassignee:\n  - @me\n{more}"
    return f"---\n{front}---\n\n## Description\n\nOf oak.\n\n## Acceptance Criteria\n- [ ] #1 It is level\n"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def load(team, path, seat="human", **options):
    return imports.load_files(team.acting(seat), gathering.gather(str(team.world.repo / path)), None, **options)


def finish(team, number, files=None):
    team.build(number, files or {f"work-{number}": "done\n"})
    team.approve(number)
    team.settle()
    team.sweep()
    assert team.row(number).state == "done"
