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


class DeferredWakeSession(Session):
    """A session that only records a wake-up. Starting the supervisor in a transaction would block all writers."""

    wanted = False

    def wake(self) -> None:
        self.wanted = True


def keep(session: Session, key: str, digest: str = "", reply: str = "") -> None:
    """Store the receipt for a request, and delete expired ones."""
    with session.store.transaction():
        now = time.time()
        session.store.served_requests.expire(now - KEPT)
        if not session.store.served_requests.get(key):
            session.store.served_requests.add(ServedRequest(key, now, digest, reply))


def once(session: Session, key: str, digest: str, act: Callable[[Session], R], *, slow: bool = False) -> R:
    """Run `act`, or return the stored reply if this key has been used.

    The receipt is stored in the same transaction as the change, unless `slow` is set. A refusal stores none.
    """
    store = session.store
    deferred = DeferredWakeSession(session.context, session.caller, session.folder)
    with nullcontext() if slow else store.transaction():
        receipt = store.served_requests.get(key)
        if receipt:
            if receipt.digest != digest:
                raise BadInput("That idempotency key was used for another request. Give each request its own key.")
            return cast(R, json.loads(receipt.reply))
        result = act(deferred)
        keep(session, key, digest, json.dumps(result))
    if deferred.wanted:
        session.wake()
    return result
