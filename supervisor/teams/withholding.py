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
from supervisor.rules import credentials, steps


def save_credentials(context: Context, rig: Rig, seats: Iterable[Seat]) -> None:
    """Save the credentials in these settings on this host. Call it before the settings are stored."""
    specs = [seat.spec for seat in steps.at_each_step(list(seats))]
    values = credentials.of_rules(rig.rules).union(*map(credentials.of_seat, specs))
    written = json.dumps([rig.rules, specs])
    values.update(value for value in secrets.read(context.home.secrets).values() if json.dumps(value)[1:-1] in written)
    withheld.keep(context.home.secrets, (value for value in values if SEALED not in value))


def remove_from_store(context: Context, rig: Rig) -> None:
    """Write a rig's settings again, without what has since come to count as a credential."""
    store = context.store
    with store.transaction():
        rig = context.rig(rig.name)
        seats = store.seats.all(rig.name)
        save_credentials(context, rig, seats)
        store.rigs.update(rig, rules=rig.rules, source=rig.source, trunk_check=rig.trunk_check)
        for seat in seats:
            store.seats.update(seat, spec=seat.spec, steps=seat.steps)


def _as_text(rig: Rig, seat: Seat | None) -> str:
    return json.dumps([rig.rules, seat.spec, seat.steps] if seat else rig.rules)


def has_credentials(rig: Rig, seat: Seat | None = None) -> bool:
    """Say whether this host has every credential that the settings refer to."""
    return not withheld.MARKER.search(_as_text(rig, seat))


def recover(context: Context, rig: Rig, seat: Seat | None = None) -> None:
    """Find what another host has withheld, in this host's copy of the team file or among its secrets."""
    wanted = set(withheld.MARKER.findall(_as_text(rig, seat)))
    own_secrets = secrets.read(context.home.secrets).values()
    withheld.keep(context.home.secrets, (value for value in own_secrets if withheld.name_of(value) in wanted))
    if not has_credentials(context.rig(rig.name), context.seat(seat.name) if seat else None):
        from supervisor.teams import resolve  # Late, as it loads pydantic.

        save_credentials(context, *resolve.as_written(rig, Path(rig.repo)))
    if not has_credentials(context.rig(rig.name), context.seat(seat.name) if seat else None):
        raise RigError(
            f"its settings hold a credential, which is never stored, and {context.host or 'this machine'} does not "
            f"have it in {rig.source.word}. Push or copy the team file, or store the value there: rig secret set NAME"
        )
