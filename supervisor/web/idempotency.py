"""Acting once, however often a request is repeated."""

import json
import time
from collections.abc import Callable
from contextlib import nullcontext
from typing import TypeVar, cast

from supervisor.model.errors import BadInput
from supervisor.model.requests import ServedRequest
from supervisor.session import Session

R = TypeVar("R")
KEPT = 7 * 86400  # GitHub lets a delivery be sent again for three days.


class Patient(Session):
    """Only notes that the supervisor is wanted: starting it inside a transaction would hold every writer up."""

    wanted = False

    def wake(self) -> None:
        self.wanted = True


def keep(session: Session, key: str, digest: str = "", reply: str = "") -> None:
    with session.store.transaction():
        now = time.time()
        session.store.served_requests.expire(now - KEPT)
        if not session.store.served_requests.get(key):
            session.store.served_requests.add(ServedRequest(key, now, digest, reply))


def once(session: Session, key: str, digest: str, act: Callable[[Session], R], *, slow: bool = False) -> R:
    """The receipt is stored with the change, unless that is too slow for one transaction. A refusal leaves none."""
    store = session.store
    patient = Patient(session.context, session.caller, session.folder)
    with nullcontext() if slow else store.transaction():
        receipt = store.served_requests.get(key)
        if receipt:
            if receipt.digest != digest:
                raise BadInput("That idempotency key was used for another request. Give each request its own key.")
            return cast(R, json.loads(receipt.reply))
        result = act(patient)
        keep(session, key, digest, json.dumps(result))
    if patient.wanted:
        session.wake()
    return result
