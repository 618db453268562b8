"""Keeping the team file's credentials on each host, and out of the store."""

import json
from collections.abc import Iterable
from pathlib import Path

from supervisor.context import Context
from supervisor.host import secrets, withheld
from supervisor.model.errors import RigError
from supervisor.model.rigs import Rig
from supervisor.model.seats import Seat
from supervisor.model.text import SEALED
from supervisor.rules import credentials


def keep(context: Context, rig: Rig, seats: Iterable[Seat]) -> None:
    """Call it before these are stored."""
    specs = [seat.spec for seat in seats]
    found = credentials.of_rules(rig.rules).union(*map(credentials.of_seat, specs))
    written = json.dumps([rig.rules, specs])
    found.update(value for value in secrets.read(context.home.secrets).values() if json.dumps(value)[1:-1] in written)
    withheld.keep(context.home.secrets, (value for value in found if SEALED not in value))


def take_out(context: Context, rig: Rig) -> None:
    """Write a rig's settings again, without what has since come to count as a credential."""
    store = context.store
    with store.transaction():
        rig, seats = context.rig(rig.name), store.seats.all(rig.name)
        keep(context, rig, seats)
        store.rigs.update(rig, rules=rig.rules, source=rig.source, trunk_check=rig.trunk_check)
        for seat in seats:
            store.seats.update(seat, spec=seat.spec)


def is_whole(rig: Rig, seat: Seat | None = None) -> bool:
    return not withheld.MARKER.search(json.dumps([rig.rules, seat and seat.spec]))


def recover(context: Context, rig: Rig, seat: Seat | None = None) -> None:
    """Find what another host has withheld, in this host's copy of the team file or among its secrets."""
    from supervisor.teams import resolve

    wanted = set(withheld.MARKER.findall(json.dumps([rig.rules, seat and seat.spec])))
    own = secrets.read(context.home.secrets).values()
    withheld.keep(context.home.secrets, (value for value in own if withheld.name_of(value) in wanted))
    if not is_whole(context.rig(rig.name), seat and context.seat(seat.name)):
        keep(context, *resolve.as_written(rig, Path(rig.repo)))
    if not is_whole(context.rig(rig.name), seat and context.seat(seat.name)):
        raise RigError(
            f"its settings hold a credential, which is never stored, and {context.host or 'this machine'} does not "
            f"have it in {rig.source.word}. Push or copy the team file, or store the value there: rig secret set NAME"
        )
