"""The pages lead somewhere, and say what the code does."""

import re

from supervisor.model.messages import MessageState
from supervisor.model.rows import RowState
from supervisor.model.seats import SeatState
from supervisor.rules import transitions
from supervisor.rules.gate import GATES
from supervisor.spec import schema
from tests.docs import pages
from tests.docs.pages import DOCS
from tests.support.world import ROOT


def test_links_resolve_and_each_page_can_be_reached_from_the_readme():
    reached = [ROOT / "README.md"]
    broken = []
    for page in reached:
        for link in pages.links(page):
            path, _, anchor = link.partition("#")
            target = (page.parent / path).resolve() if path else page
            if not target.exists() or (anchor and anchor not in pages.anchors(target)):
                broken.append((page.name, link))
            elif target in pages.PAGES and target not in reached:
                reached.append(target)
    assert broken == []
    assert set(reached) == set(pages.PAGES)


def graph(page):
    (text,) = pages.fences(DOCS / "how-it-works" / page, "mermaid")
    return re.findall(r"(\w+) --> (\w+): (.+)", text)


def test_the_graph_of_rows_is_the_table_of_moves():
    drawn = {(start, end, move) for start, end, moves in graph("rows.md") for move in moves.split(", ")}
    table = {(start, end, move) for move, (starts, end) in transitions.TABLE.items() for start in starts}
    assert drawn == table | {(RowState.ACTIVE, RowState.DONE, transitions.Move.ADVANCE)}


def test_the_graphs_of_seats_and_messages_have_every_state():
    for page, states, boxes in (("seats.md", SeatState, {"running"}), ("messages.md", MessageState, set())):
        assert {state for start, end, _ in graph(page) for state in (start, end)} - boxes == set(states)
        assert set(states) <= set(pages.spans(DOCS / "how-it-works" / page))


def keys(section):
    return {field.alias or key for key, field in section.model_fields.items()}


def test_every_key_role_and_gate_is_described():
    sections = {
        "worktree": schema.Worktree,
        "review": schema.Review,
        "queue": schema.Queue,
        "room": schema.Room,
        "land": schema.Land,
        "supervise": schema.Supervise,
        "budget": schema.Budget,
    }
    dotted = {f"{name}.{key}" for name, section in sections.items() for key in keys(section)}
    roles = {path.stem for path in (ROOT / "templates/roles").iterdir()}
    described = set(pages.spans(DOCS / "reference/team-file.md"))
    assert (keys(schema.Team) - sections.keys() | keys(schema.Member) | dotted | roles) - described == set()
    assert set(GATES) - set(pages.spans(DOCS / "how-it-works/landing.md")) == set()
    named = {text for page in pages.PAGES for text in pages.spans(page) if re.fullmatch(r"\w+\.\w+", text)}
    assert {text for text in named if text.split(".")[0] in sections} - dotted == set()


def test_the_code_map_names_every_folder_and_no_file_that_is_gone():
    named = {text for text in pages.spans(DOCS / "code-map.md") if re.fullmatch(r"[\w/]+(/|\.py|\.json)", text)}
    assert [path for path in named if not ((ROOT / "supervisor" / path).exists() or (ROOT / path).exists())] == []
    folders = {f"{path.parent.name}/" for path in ROOT.glob("supervisor/*/__init__.py")}
    assert folders - named == set()
