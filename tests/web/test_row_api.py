"""The API can do to a row all that the terminal can."""

import re

import pytest

from supervisor.model.seats import SeatState
from supervisor.ops import comments, imports, up
from supervisor.web.rendering import row_links
from tests.imports.test_importing import bead, lines
from tests.support.neighbour import add_neighbour
from tests.support.web import Served
from tests.support.world import BUILDER

CHANGES = [
    ("PATCH", "", {"priority": "urgent"}),
    ("POST", "/comments", {"text": "Soon"}),
    ("POST", "/hold", {"reason": "Wait"}),
    ("POST", "/release", None),
    ("POST", "/move", {"to": "builder"}),
    ("POST", "/cancel", None),
]


@pytest.fixture
def api(world):
    with Served(world) as served:
        yield served


def test_each_change_acts_once_for_a_key_and_never_on_a_row_of_another_rig(desk, api):
    team = desk()
    team.create()
    up.up(team.human, str(team.world.team_file(BUILDER, name="blog")))
    for method, path, body in CHANGES:
        before = team.store.events.newest_id()
        for rig, status in (("blog", 409), ("nowhere", 404), ("", 422)):
            assert api.request(method, f"/api/rows/1{path}?rig={rig}", body).status == status
        assert team.store.events.newest_id() == before
        key = {"Idempotency-Key": f"change{path}"}
        first = api.request(method, f"/api/rows/1{path}?rig=shop", body, headers=key)
        after = team.store.events.newest_id()
        assert (first.status, after > before) == (200, True), first.text
        assert api.request(method, f"/api/rows/1{path}?rig=shop", body, headers=key).json == first.json
        assert team.store.events.newest_id() == after
    for path in ("", "/why", "/cancel", "/revert"):
        assert "blog" in api.get(f"/api/rows/1{path}?rig=blog").json["error"]
    shown = api.get("/api/rows/1").json
    assert (shown["priority"], shown["assignee"], shown["state"]) == ("urgent", "dev-builder@shop", "cancelled")
    assert [entry["kind"] for entry in shown["timeline"]] == [
        "request",
        "edit",
        "comment",
        "hold",
        "hold",
        "move",
        "end",
    ]


def test_a_revert_is_previewed_and_made_once(desk, api):
    team = desk()
    team.attempt({"a": "1"})
    team.create("Later", after=[1])
    preview = api.get("/api/rows/1/revert").json
    assert ([row["id"] for row in preview["rows"]], [row["id"] for row in preview["dependents"]]) == ([1], [2])
    assert api.post("/api/reverts/preview", {"rows": [1]}).json == preview
    assert "not what you were shown" in api.post("/api/rows/1/revert", {"shown": [2]}).json["error"]
    made = [api.post("/api/rows/1/revert", {"shown": [1]}, headers={"Idempotency-Key": "k"}).json for _ in range(2)]
    assert (made[0], made[0]["id"], made[0]["reverts"]) == (made[1], 3, [1])
    assert api.post("/api/reverts", {"rows": [1]}).json["id"] == 3
    assert 'To be reverted by <a href="/rows/3">' in api.get("/rows/1").text


@pytest.mark.both_engines(slow_on_postgres=True)
def test_a_search_takes_words_as_plain_text_in_any_case_and_finds_finished_rows(desk, api):
    team = desk()
    team.create("Größe ÄNDERN", mission="till")
    team.create("Give 100% back", body="It's in a_b.py", success="The total is right")
    team.create("Give 1000 back to aXb.py")
    comments.add(team.human, 3, "Mind the café")
    api.post("/api/rows/3/cancel")
    expected = {
        "gr%C3%B6sse+%C3%A4ndern": [1],
        "100%25": [2],
        "a_b": [2],
        "back+GIVE": [2, 3],
        "%22back+to%22": [3],
        "it's+total": [2],
        "cafe%CC%81": [3],
        "%233": [3],
        "'+OR+1=1+--": [],
        "%5C": [],
        "back&state=open": [2],
        "back&state=cancelled": [3],
        "back&limit=1&since=2": [3],
        "e&mission=till": [1],
    }
    assert {query: [row["id"] for row in api.get(f"/api/rows?search={query}").json] for query in expected} == expected


def test_the_list_of_rows_is_paged_and_shows_imported_rows_as_such(desk, api):
    team = desk()
    imports.load(team.human, lines(*(bead(f"old-{number}", "closed") for number in range(60))), "old.jsonl", None)
    first = api.get("/rows?search=old&state=&mission=").text
    second = api.get(re.search(r'href="([^"]+)">Older', first)[1].replace("&amp;", "&")).text
    assert re.findall(r'id="row-(\d+)"', first + second) == [str(number) for number in range(60, 0, -1)]
    assert ("Older" in second, "just now" in first, first.count("imported as done")) == (False, False, 50)
    assert 'aria-label="Stages"' not in api.get("/rows/1").text
    assert api.get("/rows?rig=nowhere").status == 404


def test_the_rows_that_a_text_names_become_links_and_no_other_number_does():
    text = "Rows 1, 2 wait for row 3, 4 and 9 more. See row 5, 2 tests failed; arrow 6, row 7x, rows 8 and 10."
    pieces = list(row_links(text))
    assert [piece for is_row, piece in pieces if is_row] == ["Rows 1", "2", "row 3", "4", "row 5", "rows 8", "10"]
    assert "".join(piece for _, piece in pieces) == text


def test_a_rows_page_shows_the_whole_request_and_a_stuck_owner_and_heeds_the_rig_that_is_named(desk, api):
    team = desk()
    team.create(body="Totals are off.\n\n## Success\nThey add up.\n\n## Background\nSince May.")
    team.store.seats.update(team.held(1).caller, state=SeatState.STUCK, reason="no progress for 3h")
    unfolded = re.sub(r"(?s)<(details|dialog)\b.*?</\1>", "", api.get("/rows/1?rig=shop").text)
    assert all(words in unfolded for words in ("Totals are off.", "They add up.", "Since May.", "no progress for 3h"))
    add_neighbour(team, "blog")
    assert [api.get(f"/rows/1?rig={rig}").status for rig in ("blog", "nowhere", "")] == [409, 404, 422]
    assert api.post("/api/reverts", {"rows": [1], "rig": ""}).status == 422
