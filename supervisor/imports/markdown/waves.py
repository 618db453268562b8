"""The graph at the end of a Kiro plan, which puts its tasks in waves."""

import json
from collections.abc import Iterable


def waves_in(fences: Iterable[str], notes: list[str]) -> list[list[str]]:
    """Return the ids of the tasks in each wave, or nothing if the plan has no graph."""
    for text in fences:
        if not (text.lstrip().startswith("{") and '"waves"' in text):
            continue
        try:
            return [_ids_in(wave) for wave in json.loads(text)["waves"]]
        except (ValueError, KeyError, TypeError, RecursionError):
            notes.append("The plan's graph of waves cannot be read, so its tasks follow one another.")
    return []


def _ids_in(wave: object) -> list[str]:
    ids = wave["tasks"] if isinstance(wave, dict) else wave
    if not isinstance(ids, list):
        raise TypeError("a wave is not a list")
    return [str(task_id) for task_id in ids]
