"""Keeping the team file's credentials on each host, and out of the store."""

import json
from collections.abc import Iterable
from pathlib import Path

from supervisor.host import secrets, withheld
from supervisor.model import credentials
from supervisor.model.errors import RigError
from supervisor.model.records import Rig, Seat
from supervisor.model.text import SEALED
from supervisor.seats.site import Site


def keep(site: Site, rig: Rig, seats: Iterable[Seat]) -> None:
    """Call it before these are stored."""
    specs = [seat.spec for seat in seats]
    found = credentials.of_rules(rig.rules).union(*map(credentials.of_seat, specs))
    written = json.dumps([rig.rules, specs])
    found.update(value for value in secrets.read(site.home.secrets).values() if json.dumps(value)[1:-1] in written)
    withheld.keep(site.home.secrets, (value for value in found if SEALED not in value))


def take_out(site: Site, rig: Rig) -> None:
    """Write a rig's settings again, without what has since come to count as a credential."""
    store = site.store
    with store.transaction():
        rig, seats = site.rig(rig.name), store.seats.all(rig.name)
        keep(site, rig, seats)
        store.rigs.update(rig, rules=rig.rules, source=rig.source, checked=rig.checked)
        for seat in seats:
            store.seats.update(seat, spec=seat.spec)


def is_whole(rig: Rig, seat: Seat | None = None) -> bool:
    return not withheld.MARKER.search(json.dumps([rig.rules, seat and seat.spec]))


def recover(site: Site, rig: Rig, seat: Seat | None = None) -> None:
    """Find what another host has withheld, in this host's copy of the team file or among its secrets."""
    from supervisor.ops import blueprint

    wanted = set(withheld.MARKER.findall(json.dumps([rig.rules, seat and seat.spec])))
    own = secrets.read(site.home.secrets).values()
    withheld.keep(site.home.secrets, (value for value in own if withheld.name_of(value) in wanted))
    if not is_whole(site.rig(rig.name), seat and site.seat(seat.name)):
        keep(site, *blueprint.as_written(rig, Path(rig.repo)))
    if not is_whole(site.rig(rig.name), seat and site.seat(seat.name)):
        raise RigError(
            f"its settings hold a credential, which is never stored, and {site.host or 'this machine'} does not have "
            f"it in {rig.source.word}. Push or copy the team file, or store the value there: rig secret set NAME"
        )
