"""The journal that a hook keeps of one runner's run.

Each line is a JSON list: a slot, the runner, and the fields of a Result. A later line replaces an earlier one of the
same slot. So a test can be written down as failed when it starts, and stays so if it brings the runner down.
"""

import json

from supervisor.model.reports import Outcome, Result

RUNNERS = ("pytest", "unittest", "jest", "vitest", "mocha")
OUTCOMES = tuple(Outcome)


def read(journal: bytes) -> list[tuple[str, Result]]:
    """List each result with its runner. A line that makes no sense is passed over."""
    slots = {}
    for line in journal.split(b"\n"):
        try:
            entry = json.loads(line)
        except (ValueError, RecursionError):
            continue
        match entry:
            case [int(slot), runner, str(name), outcome, str(file), str(detail)]:
                if name and runner in RUNNERS and outcome in OUTCOMES:
                    slots[slot] = (runner, Result(name, Outcome(outcome), file, detail))
    return list(slots.values())
