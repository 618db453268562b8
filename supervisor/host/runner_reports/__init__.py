"""Runs a check and learns each test's result from the runners, with no change to the command or to its verdict."""

import json
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from supervisor.host import files, shell
from supervisor.host.runner_reports import go, node, python
from supervisor.host.runner_reports.reads import Reads
from supervisor.host.runner_reports.sources import Sources
from supervisor.host.runner_reports.survey import Survey, first_bytes
from supervisor.host.sandbox.walls import Wall
from supervisor.model.reports import Report, Result
from supervisor.rules.runners import journal, naming, printed

MOST_BYTES = 64 << 20  # Of all the journals together.
MOST_LINES = 500_000
MOST_OUTPUT = 32 << 20
MOST_JOURNALS = 10_000


class Watch(NamedTuple):
    scratch: Path  # An empty or absent folder outside the clone, for this one command.
    places: Sequence[Path]  # Folders under which Python environments may be.
    test_files: Sequence[str]  # Tracked paths, from the clone's root, for Report.opened.
    excused: Collection[str] = ()  # Names of tests whose failure the user has accepted.


def run(
    command: str,
    folder: Path,
    env: Mapping[str, str],
    log: Path,
    seconds: float,
    wanted: Callable[[], bool],
    watch: Watch,
    wall: Wall | None = None,
) -> tuple[shell.Result, Report]:
    """Run a command in a clone's root as `shell.run` does, and also report which tests ran."""
    clone = folder.resolve()
    watch = watch._replace(scratch=watch.scratch.resolve(), places=[place.resolve() for place in watch.places])
    temporary = env.get("TMPDIR") or "/tmp"
    rules = naming.rules([str(folder), str(clone)], [temporary, os.path.realpath(temporary)])
    survey = Survey(clone, command)
    output = bytearray()

    def keep(data: bytes) -> None:
        if len(output) <= MOST_OUTPUT:
            output.extend(data)

    with ExitStack() as undo:
        with suppress(OSError):  # The tests then run without the hooks.
            env = _hook(watch, survey, rules, env, undo)
        reads = Reads(clone, watch.test_files, undo)
        result = shell.run(command, folder, env, log, seconds, wanted, listener=keep, wall=wall)
        opened = reads.opened()
    results = _journaled(watch.scratch / "journals")
    if len(output) <= MOST_OUTPUT:
        results += printed.read(output.decode(errors="replace"), Sources(survey), is_shared=bool(results))
    runners = tuple(sorted({runner for runner, _ in results}))
    return result, Report(runners, tuple(naming.tidy((result for _, result in results), rules)), opened)


def _hook(
    watch: Watch, survey: Survey, rules: Sequence[naming.Rule], env: Mapping[str, str], undo: ExitStack
) -> dict[str, str]:
    """Put the hooks in place, and return the variables to run with."""
    settings = {
        "clone": str(survey.clone),
        "places": [str(place) for place in watch.places],
        "excused": list(watch.excused),
        "rules": rules,
    }
    files.write(watch.scratch / "settings.json", json.dumps(settings), durable=False)
    undo.callback(_disarm, watch.scratch)
    (watch.scratch / "journals").mkdir()
    (watch.scratch / "running").mkdir()
    hooked = dict(env)
    python.hook(watch.scratch, watch.places, survey, hooked, undo)
    node.hook(watch.scratch, survey, hooked, undo)
    go.ask_for_names(survey, hooked)
    return hooked


def _disarm(scratch: Path) -> None:
    """Delete the hooks' settings, so that a hook left in an environment which the check made does nothing."""
    with suppress(OSError):
        (scratch / "settings.json").unlink()


def _journaled(folder: Path) -> list[tuple[str, Result]]:
    """Read the results that the hooks wrote. Past a size limit return none, since a part would mislead."""
    try:
        with os.scandir(folder) as listing:
            entries = list(islice(listing, MOST_JOURNALS + 1))
        entries.sort(key=lambda entry: entry.stat(follow_symlinks=False).st_mtime_ns)
    except OSError:
        return []
    texts = []
    room = MOST_BYTES
    for entry in entries:
        texts.append(first_bytes(Path(entry.path), room + 1))
        room -= len(texts[-1])
        if room < 0:
            return []
    if len(texts) > MOST_JOURNALS or sum(text.count(b"\n") for text in texts) > MOST_LINES:
        return []
    return [result for text in texts for result in journal.read(text)]
