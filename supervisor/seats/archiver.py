"""What a pane's pipe script runs when it has moved a transcript aside, because the supervisor has not.

usage: python -m supervisor.seats.archiver RIG_HOME SEAT
"""

import os
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

from supervisor.context import Context
from supervisor.host import secrets
from supervisor.host.home import Home
from supervisor.host.membership import store_url
from supervisor.model.errors import RigError
from supervisor.seats import recording, transcript
from supervisor.sharing import Sharing


def main() -> None:
    os.nice(10)
    home = Home(Path(sys.argv[1]))
    seat = sys.argv[2]
    # The commands are recorded first, since that reads only raw output.
    # The archiving goes on even without a store, or the disk would fill.
    if store_url(home) or home.store.exists():
        with suppress(RigError, OSError), Context(home, lambda _: Sharing()) as context:
            recording.catch_up(context, context.seat(seat))
    transcript.archive_previous(home.transcript(seat), partial(secrets.mask, home.secrets))


if __name__ == "__main__":
    main()
