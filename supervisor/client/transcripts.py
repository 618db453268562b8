"""Following a seat's transcript as it grows."""

import os
from collections.abc import Iterator
from functools import partial

from supervisor.host import secrets
from supervisor.host.home import Home
from supervisor.model.text import matcher
from supervisor.opening import open_context


def follow_transcript(home: Home, seat: str, tail: int, grep: str | None) -> Iterator[str]:
    """It never ends, so it cannot travel; but on one machine it only reads a file, which a sandbox allows."""
    from supervisor.cluster import screens
    from supervisor.seats.transcript import follow

    wanted = matcher(grep).search
    if home.address.exists() and not os.environ.get("RIG_SPOOL"):
        with open_context(home) as context:
            found = context.seat(seat)
            if not context.runs(found):
                yield from filter(wanted, screens.follow(context, found, tail))
    yield from filter(wanted, follow(home.transcript(seat), tail, partial(secrets.mask, home.secrets)))
