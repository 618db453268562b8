"""The part of a sweep that looks for taps on notifications' buttons, for as long as an ask with buttons is open."""

import time
from collections.abc import Mapping
from functools import partial

from supervisor.cluster.peers import Peers
from supervisor.context import Context
from supervisor.model.errors import RigError
from supervisor.model.rigs import Rig, RigState
from supervisor.ops import taps
from supervisor.rules import buttons
from supervisor.seats.failures import Task
from supervisor.workers import Workers


class TapPolling:
    """What it remembers only saves work. A new supervisor reads all that the server still has."""

    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self._last_read: dict[str, str] = {}  # A message's id, by key.
        self._failing: set[str] = set()

    def sweep(self, context: Context, peers: Peers, rigs: Mapping[str, Rig], busy: set[str]) -> None:
        latest = {(button.rig, button.destination): button.created_at for button in context.store.buttons.live()}
        for (name, destination), sent_at in latest.items():
            rig = rigs.get(name)
            key = f"taps of {name} from {destination}"
            if rig and rig.state != RigState.DOWN and key not in busy and peers.sends_notifications(context, rig):
                job = partial(self._poll, rig=rig, destination=destination, key=key, sent_at=sent_at)
                self.workers.start([key], job, Task(f"collecting answers from {destination}", rig))

    def _poll(self, context: Context, rig: Rig, destination: str, key: str, sent_at: float) -> None:
        if not taps.close_settled(context, rig, destination):
            return
        try:
            received = taps.fetch(context, rig, destination, self._last_read.get(key))
        except RigError as error:  # An ask about it would only go to the same server.
            if key not in self._failing:
                context.store.log("taps.delayed", rig, to=destination, reason=str(error))
            self._failing.add(key)
        else:
            self._failing.discard(key)
            taps.act_on(context, rig, destination, received)
            if received:
                self._last_read[key] = received[-1].id
        self.workers.rest(key, seconds=buttons.look_again_after(time.time() - sent_at))
