"""Which operations a seat may call. Opening one is a choice, so it takes a change here too."""

import json

import pytest

from supervisor.host import spool
from supervisor.loop import seat_requests
from supervisor.model.errors import RigError
from supervisor.model.rigs import RigKind
from supervisor.ops import OPERATIONS, OpenTo, operation

OPEN_TO_SEATS = {
    "actions": "of_row",
    "approvals": "list_approvals",
    "asks": "answer ask delegate list_asks",
    "bulk": "cancel hold preview_cancel release",
    "comments": "add",
    "council": "list_projects",
    "cron": "show",
    "diffs": "of_row whole",
    "events": "list_events newest publish visits",
    "gates": "override show",
    "guard": "ask check",
    "heavy": "ahead join leave list_jobs",
    "hooks": "prompt question stop",
    "hosts": "list_hosts",
    "imports": "export load load_files",
    "messages": "list_messages send show",
    "missions": "branch document list_missions show",
    "plans": "approve latest preview progress",
    "proofs": "add list_proofs visual",
    "pull_requests": "list_pull_requests status stop",
    "reverts": "preview revert",
    "rig_scope": "confirm",
    "rigs": "ps",
    "rooms": "list_rooms log say",
    "rows": "cancel create edit list_rows show",
    "salvage": "list_salvaged restore",
    "schedules": "add list_schedules remove",
    "seats": "capture hook nodes note prompt relay status transcript",
    "secrets": "list_secrets",
    "skills": "list_skills",
    "stages": "block done review whoami",
    "standing_rules": "add list_rules",
    "steering": "claim hold reassign release why",
    "storage": "status",
    "summary": "look summary",
    "timelines": "of_row",
    "usage": "models totals",
}
OPEN_TO_OPERATOR = {"onboarding.onboard", "seats.progress", "up.up"}
BUILDER = "dev-builder@shop"


def open_to(whom):
    seat_requests.load_operations()
    return {name for name, declared in OPERATIONS.items() if declared.open_to is whom}


def test_seats_and_the_operator_may_call_only_the_listed_operations():
    listed = {f"{module}.{name}" for module, names in OPEN_TO_SEATS.items() for name in names.split()}
    assert open_to(OpenTo.SEATS) == listed
    assert open_to(OpenTo.OPERATOR) == OPEN_TO_OPERATOR


def test_every_other_operation_refuses_a_seat_before_it_reads_its_arguments(desk):
    builder = desk().acting(BUILDER)
    closed = open_to(OpenTo.USER) | open_to(OpenTo.OPERATOR)
    assert {"rigs.down", "secrets.put", "up.up"} <= closed
    for name in closed:
        with pytest.raises(RigError, match=r"^Only the user may (?!do that).*\. If it is needed, .* rig ask$"):
            OPERATIONS[name].run(builder)


def test_a_new_operation_is_closed_and_the_operator_has_only_its_own_set(desk, mocker):
    mocker.patch.dict(OPERATIONS)
    team = desk()
    builder = team.acting(BUILDER)
    closed = operation()(lambda session: "ran")
    for_operator = operation(open_to=OpenTo.OPERATOR)(lambda session: "ran")
    assert closed(team.human) == "ran"
    mocker.patch.object(builder.context, "rig", return_value=team.rig._replace(kind=RigKind.OPERATOR))
    assert for_operator(builder) == "ran"
    with pytest.raises(RigError, match="Only the user may do that"):
        closed(builder)


def test_a_call_through_the_spool_is_refused_in_the_same_words(desk, mocker, tmp_path):
    team = desk()
    builder = team.acting(BUILDER)
    mocker.patch.object(seat_requests, "seat_of", return_value=builder.caller)
    call = spool.put(tmp_path, "launch", "call", {"operation": "rigs.down", "args": ["shop"], "options": {}})
    seat_requests.serve(builder.context, BUILDER, spool.items(tmp_path)[0])
    assert json.loads(call.with_suffix(".reply").read_text())["error"].startswith("Only the user may stop a team.")
    assert team.rig.state == "up"
