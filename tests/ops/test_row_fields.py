"""A row's fields are declared once, and every face has them."""

import json

import pytest

from supervisor.console import detail
from supervisor.mcp import queue, server
from supervisor.model.errors import RigError, as_reply, from_reply
from supervisor.model.row_fields import ROW_FIELDS, Kind, RowFields, ShownFields
from supervisor.ops import imports, rows, stages
from supervisor.views import row_times
from supervisor.work.row_edits import blank_row, with_fields
from tests.support.web import Served
from tests.surface.user import User

LABELS = [name for name, declared in ROW_FIELDS.items() if declared.field.kind is Kind.LABEL and name != "key"]
# A value for each field that has a rule of its own.
SAMPLES = {
    "summary": "Other",
    "body": "More",
    "destination": "builder",
    "flow": "task",
    "scope": ["src/"],
    "after": [1],
    "priority": "urgent",
    "base": "release",
    "fresh": False,
    "verify": ["true"],
    "budget": "$5",
    "attempts": 2,
    "model": "large",
    "effort": "high",
}


def test_every_label_is_set_edited_shown_exported_and_imported(desk):
    team = desk()
    user = User(team.world)
    edited = {name: f"new-{name}" for name in LABELS}
    with Served(team.world) as api:
        options = " ".join(f"--{name.replace('_', '-')} old" for name in LABELS)
        created = user.json(f"queue create --summary A {options}")
        assert [created[name] for name in LABELS] == ["old"] * len(LABELS)
        assert edited.items() <= api.request("PATCH", "/api/rows/1", edited).json.items()
        in_console = detail.row(row_times.journey_view(team.human, 1), 200, 10)[1].content.plain
        for screen in (user.run("queue show 1"), api.get("/rows/1").text, in_console):
            assert [label for label in edited.values() if label not in screen] == []
    for tool in (queue.QueueCreate, queue.QueueEdit):
        assert set(LABELS) <= server.describe(tool).input_schema["properties"].keys()
    (exported,) = imports.export(team.human, None)["items"]
    imports.load(team.human, json.dumps(exported | {"key": "copy"}), "rows.jsonl", None)
    assert edited.items() <= rows.show(team.human, 2).items()
    cleared = rows.edit(team.human, 2, dict.fromkeys(LABELS, ""))
    assert [cleared[name] for name in LABELS] == [None] * len(LABELS)


def test_no_declared_field_is_ignored(desk):
    team = desk()
    team.create()
    team.world.git("branch", "release")
    blank = blank_row(team.human, team.rig, "change")
    for name, declared in ROW_FIELDS.items():
        value = SAMPLES[name] if declared.field.kind is Kind.OWN_RULE else "Some text"
        assert blank.changes_to(with_fields(team.human, team.rig, blank, {name: value})), name
    assert ShownFields.__annotations__.keys() <= RowFields.__annotations__.keys()


def test_an_error_names_a_field_as_each_face_does_even_from_another_process(desk):
    team = desk()
    with pytest.raises(RigError) as raised:
        team.create(base="see --base")
    for error in (raised.value, from_reply(json.loads(json.dumps(as_reply(raised.value))))):
        assert str(error).endswith("has no branch see --base. Create it first, or leave out --base.")
        assert error.naming_fields(["base"]).endswith("has no branch see --base. Create it first, or leave out `base`.")
        assert error.naming_fields(["scope"]) == str(error)
    with pytest.raises(RigError, match="one of --on ROW, --until TIME and --ask TEXT") as raised:
        stages.block(team.human, None, None, None, None)
    assert raised.value.naming_fields(["on", "until", "ask"]).endswith("one of `on`, `until` and `ask`.")
