"""Telling what kind of file a plan or an export is, and reading it."""

import re
from contextlib import suppress

from supervisor.imports import backlog, json_lines, json_places, ralph, task_master, trackers
from supervisor.imports.item import Reading, require_few_enough
from supervisor.imports.markdown import plan
from supervisor.imports.upload import Upload
from supervisor.model.errors import BadInput
from supervisor.model.text import unfenced


def read(upload: Upload, mission: str | None = None) -> Reading:
    """Read a file of any format that rig imports. `mission` is the name that the user has given it, if any."""
    name = upload["name"]
    if _is_backlog(upload):
        return backlog.read(upload, mission)
    text = unfenced(upload["files"][0]["text"])
    if not text.strip():
        raise BadInput(f"{name} is empty.")
    if _is_json(text, name):
        reading = _read_json({**upload, "files": [{**upload["files"][0], "text": text}]}, mission)
    elif _is_table(text, name):
        reading = trackers.read(text, name)
    else:
        reading = plan.read(upload, mission)
    require_few_enough(len(reading.items), name)
    return reading


def is_markdown(upload: Upload) -> bool:
    if _is_backlog(upload):
        return False
    text = unfenced(upload["files"][0]["text"])
    return not (_is_json(text, upload["name"]) or _is_table(text, upload["name"]))


def _is_backlog(upload: Upload) -> bool:
    return len(upload["files"]) != 1 or backlog.is_its(upload["files"][0]["text"])


def _is_json(text: str, name: str) -> bool:
    return bool(re.match(r"\s*(\[\s*)?\{", text)) or name.lower().endswith((".jsonl", ".json", ".ndjson"))


def _is_table(text: str, name: str) -> bool:
    return name.lower().endswith((".csv", ".tsv")) or trackers.is_export(text)


def _read_json(upload: Upload, mission: str | None) -> Reading:
    text = upload["files"][0]["text"]
    name = upload["name"]
    top = None
    if re.match(r"\s*\{\s*\n", text) and re.search(r'"(tasks|userStories)"\s*:', text):
        top = json_places.whole(text, name)
    elif text.lstrip().startswith("{"):
        with suppress(BadInput):  # Then it has an object on each line, or the error is found there too.
            top = json_places.whole(text, name)
    if top and ralph.is_its(top.value):
        return ralph.read(upload, top, mission)
    if top and task_master.is_its(top.value):
        return task_master.read(upload, top, mission)
    return json_lines.read(text, name)
