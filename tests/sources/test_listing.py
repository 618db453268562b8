import pytest

from supervisor.model.errors import BadInput
from supervisor.model.settings import WorkSource
from supervisor.model.sources import Listed, Wish
from supervisor.sources import listing
from supervisor.spec import team

SOURCE = WorkSource("jira", 60, command="true")


def read(text):
    return listing.read(text.encode(), SOURCE)


@pytest.mark.parametrize(
    "text",
    [
        '[{"id": "7", "summary": "Add", "body": "a\\nb", "after": ["6"]}]',
        '\ufeff{"ID": 7, "Title": " Add ", "description": "a\\r\\nb", "after": 6, "url": null, "state": "Open"}\r\n',
        '{"id": 7, "summary": "Add", "body": "a\\nb", "after": [6]}\n' * 2,
    ],
)
def test_the_ways_to_print_an_item_agree(text):
    assert read(text) == ([Listed("7", "jira:7", Wish("Add", "a\nb", after=("6",)), False)], [])


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ('{"summary": "x"}', "Item 1: id: this key is required"),
        ('{"id": 1, "summary": "x", "verify": ["true"]}', "Item 1 (1): unknown key verify"),
        ('{"id": 1, "summary": "x", "state": "In Review"}', "state: should be 'open', 'done' or 'cancelled'"),
        ('{"id": 1, "summary": "x", "body": {"type": "doc"}}', "body: expected text"),
        ('{"id": "a\\nb", "summary": "x"}', "id: expected one line"),
        ('{"errors": ["Not logged in"]}', "unknown key errors"),
    ],
)
def test_a_bad_item_is_named_and_stops_no_other(entry, problem):
    items, (said,) = read(entry + '{"id": 2, "summary": "Fine"}')
    assert ([one.name for one in items], problem in said) == (["2"], True), said


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("<html>", "its output:1: not JSON"),
        ('{"id": 1, "summary": "a"}{"id": 1, "summary": "b"}', "two different items as 1"),
        ('{"id": 1, "summary": "a"}' * 3001, "more than 3,000 items"),
    ],
    ids=["html", "twice", "many"],
)
def test_a_bad_listing_is_refused_whole(text, problem):
    with pytest.raises(BadInput, match=problem):
        read(text)


@pytest.mark.parametrize(
    ("sources", "problem"),
    [
        ("[{every: 1m}]", "a label or a command"),
        ("[{command: x}]", "needs a name"),
        ("[{label: rig, trusted: true}]", "are for a command"),
        ("[{label: For Rig}, {name: for-rig, command: x}]", "two sources are called for-rig"),
        ("{lable: rig}", "unknown key lable"),
    ],
)
def test_a_team_file_with_a_bad_source_is_refused(tmp_path, sources, problem):
    path = tmp_path / "rig.yaml"
    path.write_text(f"sources: {sources}\n")
    with pytest.raises(BadInput, match=f"rig.yaml:1: .*{problem}"):
        team.load(path)


def test_a_pasted_label_has_plain_spaces(tmp_path):
    path = tmp_path / "rig.yaml"
    path.write_text("sources: {Label: for\u00a0rig}\n")
    assert [(source.label, source.known_as) for source in team.load(path).sources] == [("for rig", "for-rig")]
