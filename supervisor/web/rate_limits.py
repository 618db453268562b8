"""How often a caller may call."""

import time
from collections import OrderedDict

BURST = 3000
PER_SECOND = 50
MOST_CALLERS = 4096


class Rates:
    """Each caller has an allowance of requests, which fills up again with time. For one thread."""

    def __init__(self) -> None:
        self._left: OrderedDict[str, tuple[float, float]] = OrderedDict()  # How many, and as of when.

    def allows(self, caller: str) -> bool:
        now = time.monotonic()
        left, then = self._left.pop(caller, (BURST, now))
        left = min(BURST, left + (now - then) * PER_SECOND)
        allowed = left >= 1
        self._left[caller] = (left - 1 if allowed else left, now)
        if len(self._left) > MOST_CALLERS:
            self._left.popitem(last=False)
        return allowed
