"""When each source is read, and when it is told of a row's end. Only the host that leads a rig does either."""

# Reading and reporting are imported late, because they load pydantic, which most supervisors never need.

import time
from collections.abc import Collection, Mapping
from functools import partial

from supervisor.context import Context
from supervisor.forge.interface import ForgeMemory
from supervisor.model.rigs import Rig
from supervisor.model.settings import Via, WorkSource
from supervisor.model.sources import SourceItem
from supervisor.seats.failures import Task
from supervisor.sources import approval
from supervisor.workers import Workers


def _key(rig: Rig, source: WorkSource) -> str:
    """Return the workers' key. A list that was read before a report must not be acted on after it."""
    return f"the source {source.name} of {rig.name}"


class Sources:
    def __init__(self, workers: Workers, memories: Mapping[Via, ForgeMemory]) -> None:
        self.workers = workers
        self.memories = memories  # Shared with the pull requests, as the forge's rate limit is.
        self.read_at: dict[str, float] = {}  # By key, when a reading last went well.
        self._settings: dict[str, tuple[WorkSource, ...]] = {}

    def sweep(self, context: Context, rig: Rig, busy: Collection[str]) -> None:
        store = context.store
        sources = rig.rules.sources
        if self._settings.get(rig.name) != sources:
            approval.withdraw_for_others(store, rig.name, [source.name for source in sources])
            for source in sources:
                self.read_at.pop(_key(rig, source), None)
            self._settings[rig.name] = sources
        if not sources:
            return
        answered = store.source_items.answered_sources(rig.name)
        unreported = store.source_items.unreported(rig.name)
        for source in sources:
            key = _key(rig, source)
            if key in busy or (source.label and self.memories[rig.rules.via].pause):
                continue
            owed = [item for item in unreported if item.source == source.name]
            report = partial(self._report, rig=rig, source=source, items=owed)
            if owed and self.workers.start([key], report, Task(f"reporting to the source {source.name}", rig)):
                continue
            if source.name in answered or not 0 <= time.time() - self.read_at.get(key, 0) < source.every:
                read = partial(self._read, rig=rig, source=source)
                self.workers.start([key], read, Task(f"reading the source {source.name}", rig))

    def _read(self, context: Context, rig: Rig, source: WorkSource) -> None:
        from supervisor.sources import polling

        self.read_at.pop(_key(rig, source), None)  # After a failure, the workers' own pauses set the pace.
        polling.poll(context, rig, source, self.memories[rig.rules.via], self.workers.running)
        self.read_at[_key(rig, source)] = time.time()

    def _report(self, context: Context, rig: Rig, source: WorkSource, items: list[SourceItem]) -> None:
        from supervisor.sources import reporting

        self.workers.rest(_key(rig, source))  # A run that an earlier supervisor began may still be going.
        reporting.report_all(context, rig, source, items, self.memories[rig.rules.via])
