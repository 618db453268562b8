"""Storing and removing secrets. No operation returns a value."""

import json
import re

from supervisor.host import files, secrets
from supervisor.model.errors import BadInput, RigError
from supervisor.model.seats import LaunchCause, Seat
from supervisor.model.text import iso, suggest
from supervisor.ops import OpenTo, operation
from supervisor.session import Session
from supervisor.teams import withholding
from supervisor.views.settings import ChangedSecretView, SecretView

RESERVED = r"RIG_\w+|PATH|HOME|PORT|TMPDIR|SHELL|LANG|TERM"


def _seats_with(session: Session, name: str) -> list[Seat]:
    return [seat for seat in session.store.seats.here() if name in seat.spec.secrets]


def _log_and_relaunch(session: Session, name: str, what: str) -> ChangedSecretView:
    with session.store.transaction():
        seats = _seats_with(session, name)
        for seat in seats:
            session.store.log(f"secret.{what}", seat, session.actor, name=name)
            if seat.launch:
                session.store.seats.update(seat, relaunch=seat.relaunch or LaunchCause.CHANGED)
    return _users_of(session, name)


def _users_of(session: Session, name: str) -> ChangedSecretView:
    sources = [source for rig in session.store.rigs.all() for source in rig.rules.sources]
    return {
        "name": name,
        "seats": [seat.name for seat in _seats_with(session, name)],
        "other_hosts": _other_hosts(session, name),
        "sources": [source.name for source in sources if name in source.secrets],
    }


def _other_hosts(session: Session, name: str) -> list[str]:
    """List the other hosts that run a seat with this secret. Each host has secrets of its own."""
    seats = [seat for seat in session.store.seats.all() if name in seat.spec.secrets]
    return sorted({seat.host for seat in seats if not session.context.runs(seat)})


def _scrub_transcripts(session: Session, value: str) -> None:
    """Take a value out of the raw transcripts, because once it is forgotten it can no longer be masked."""
    for seat in session.store.seats.all():
        raw = session.home.transcript(seat.name)
        for path in (raw, raw.with_suffix(".1")):
            secrets.scrub(path, value)


@operation("store a secret")
def put(session: Session, name: str, value: str) -> ChangedSecretView:
    """Store a secret, and have the seats that use it launched again."""
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,99}", name) or re.fullmatch(RESERVED, name):
        raise BadInput("That cannot be a secret's name. Name it as a variable of your own, like STRIPE_KEY.")
    value = value.strip()
    if "\0" in value or not secrets.MIN_LENGTH <= len(value.encode()) <= secrets.MAX_BYTES:
        limits = f"{secrets.MIN_LENGTH} to {secrets.MAX_BYTES:,} bytes"
        raise BadInput(f"A secret is text of {limits}; a shorter one could not be masked. Nothing was stored.")
    old = secrets.read(session.home.secrets).get(name)
    if old == value:
        return _users_of(session, name)
    if old:
        _scrub_transcripts(session, old)
    files.write(session.home.secrets / name, value)
    for rig in session.store.rigs.all():
        specs = [seat.spec for seat in session.store.seats.all(rig.name)]
        escaped_value = json.dumps(value)[1:-1]
        if escaped_value in json.dumps([rig.rules, specs]):
            withholding.remove_from_store(session.context, rig)
    return _log_and_relaunch(session, name, "set")


@operation(open_to=OpenTo.SEATS)
def list_secrets(session: Session) -> list[SecretView]:
    return [
        {
            "name": name,
            "seats": [seat.name for seat in _seats_with(session, name)],
            "set_at": iso((session.home.secrets / name).stat().st_mtime),
        }
        for name in secrets.read(session.home.secrets)
    ]


@operation("remove a secret")
def remove(session: Session, name: str) -> ChangedSecretView:
    stored = secrets.read(session.home.secrets)
    if name not in stored:
        raise RigError(f"There is no secret {name}. {suggest(name, stored)}")
    _scrub_transcripts(session, stored[name])
    (session.home.secrets / name).unlink()
    return _log_and_relaunch(session, name, "removed")
