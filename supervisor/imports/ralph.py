"""Ralph's `prd.json`: stories that are built one at a time, on one branch."""

from collections.abc import Callable, Sequence
from typing import Any

from supervisor.imports import json_places, matching, wording
from supervisor.imports.item import Item, Reading, key_of, require_few_enough
from supervisor.imports.json_places import Place
from supervisor.imports.upload import Upload, path_of
from supervisor.model.errors import BadInput
from supervisor.model.plan_entries import PlanFormat, TaskMark
from supervisor.model.rows import RowState

LISTS = ("userStories", "stories")
TAKEN = ("id", "title", "description", "acceptanceCriteria", "priority", "passes", "notes")


def is_its(value: object) -> bool:
    return isinstance(value, dict) and any(isinstance(value.get(key), list) for key in LISTS)


def _stories(text: str, top: Place, name: str) -> list[Place]:
    key = next(key for key in LISTS if isinstance(top.value.get(key), list))
    require_few_enough(len(top.value[key]), name)
    stories = list(json_places.elements(text, json_places.members(text, top)[key]))
    for story in stories:
        if not isinstance(story.value, dict) or not str(story.value.get("title") or "").strip():
            raise BadInput(f"{name}:{json_places.Lines(text).of(story)}: this story has no title. Give it one.")
    return stories


def _marks_of(stories: Sequence[Place]) -> list[TaskMark]:
    return matching.marks_of((str(story.value.get("id") or ""), str(story.value["title"])) for story in stories)


def _branch_of(top: Place) -> str:
    return str(top.value.get("branchName") or "").strip()


def _passes(story: Place) -> bool:
    return str(story.value.get("passes")).lower() == "true"


def read(upload: Upload, top: Place, mission: str | None) -> Reading:
    text = upload["files"][0]["text"]
    stories = _stories(text, top, upload["name"])
    if not stories:
        raise BadInput(f"{upload['name']} has no stories.")
    branch = _branch_of(top)
    named = branch.removeprefix("ralph/") or str(top.value.get("project") or path_of(upload).stem)
    mission = mission or wording.label(named)
    about = {field: value for field, value in top.value.items() if field not in (*LISTS, "branchName")}
    context = "\n".join(f"{field}: {wording.as_text(value)}" for field, value in about.items())[:4000]
    lines = json_places.Lines(text)
    ranked: list[tuple[float, Item]] = []
    used = set()
    for story, mark in zip(stories, _marks_of(stories), strict=True):
        line = lines.of(story)
        name = mark.id if mark.id and mark.id not in used else f"story {len(ranked) + 1}"
        used.add(name)
        fields = wording.fields_of(f"{mark.id} {story.value['title']}", _body(story.value, context))
        fields["mission"] = mission
        state = RowState.DONE if _passes(story) else RowState.QUEUED
        item = Item(line, name, key_of("ralph", branch, *mark), fields, state=state, tasks=(mark,))
        ranked.append((_rank(story.value, f"{upload['name']}:{line}"), item))
    items = _in_turn([item for _, item in sorted(ranked, key=lambda entry: entry[0])])
    return Reading(PlanFormat.RALPH, items, [], mission=mission, section=branch, branch=branch or None)


def _rank(story: dict[str, Any], place: str) -> float:
    """Return a story's place in the sequence. Its priority is that, and no urgency."""
    written = str(story.get("priority")).strip()
    if story.get("priority") is None:
        return float("inf")
    try:
        return float(written.upper().removeprefix("P"))
    except ValueError:
        raise BadInput(f"{place}: its priority is {written[:40]!r}, which is no number. Correct that story.") from None


def _body(story: dict[str, Any], context: str) -> list[str]:
    return [
        wording.without_limits(wording.as_text(story.get("description"))),
        wording.section("Success", wording.without_limits(wording.as_text(story.get("acceptanceCriteria")))),
        wording.section("Notes", wording.without_limits(wording.as_text(story.get("notes")))),
        wording.other_fields({field: value for field, value in story.items() if field not in TAKEN}, "Ralph"),
        wording.from_the_plan(context),
    ]


def _in_turn(items: Sequence[Item]) -> list[Item]:
    """Have each story wait for the one before it. One that is done holds nothing back, so the last open one must."""
    chained: list[Item] = []
    last_open: list[str] = []
    for item in items:
        previous = [chained[-1].name] if chained else []
        chained.append(item._replace(after=tuple(dict.fromkeys([*last_open, *previous]))))
        if item.state != RowState.DONE:
            last_open = [item.name]
    return chained


def ticked(text: str, branch: str, choose: Callable[[Sequence[TaskMark]], set[TaskMark]], *, done: bool) -> str:
    """Set `passes` on the chosen stories, unless the file has since been used for other work."""
    top = json_places.whole(text, "the plan")
    stories = _stories(text, top, "the plan") if is_its(top.value) and _branch_of(top) == branch else []
    marks = _marks_of(stories)
    chosen = choose(marks)
    places = [story for story, mark in zip(stories, marks, strict=True) if mark in chosen and _passes(story) != done]
    return json_places.with_member(text, places, "passes", done)
