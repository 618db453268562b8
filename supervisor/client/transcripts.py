"""Following a seat's transcript as it grows."""

import os
from collections.abc import Iterator
from functools import partial

from supervisor.cluster import screens
from supervisor.host import secrets
from supervisor.host.home import Home
from supervisor.model.text import matcher
from supervisor.opening import open_context
from supervisor.seats.transcript import follow


def follow_transcript(home: Home, seat: str, tail: int, grep: str | None) -> Iterator[str]:
    """Yield the lines of a seat's transcript as they come, without end.

    That cannot be an operation. On one machine it only reads a file, which a sandbox allows.
    """

    matches = matcher(grep).search
    if home.address.exists() and not os.environ.get("RIG_SPOOL"):
        with open_context(home) as context:
            stored = context.seat(seat)
            if not context.runs(stored):
                yield from filter(matches, screens.follow(context, stored, tail))
    yield from filter(matches, follow(home.transcript(seat), tail, partial(secrets.mask, home.secrets)))
