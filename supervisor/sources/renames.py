"""An issue's key has its repository's name in it, so the keys follow when that is renamed or gets another owner."""

from supervisor.forge.interface import Forge
from supervisor.store.store import Store


def follow(store: Store, rig: str, forge: Forge) -> None:
    """Put the present name into the keys of a rig's issues, while the forge still knows the old one."""
    prefix = f"{forge.via}:"
    present = forge.issue_prefix()
    for item in store.source_items.keyed_otherwise(rig, prefix, present):
        key = _present_key(forge, item.key)
        with store.transaction():
            if key and not store.source_items.keyed(rig, key):
                store.source_items.update(item, key=key)
    for row in store.rows.keyed_otherwise(rig, prefix, present):
        key = _present_key(forge, row.key)
        with store.transaction():
            if key and not store.rows.keyed(rig, key):
                store.rows.update(row, key=key)


def _present_key(forge: Forge, key: str | None) -> str | None:
    number = forge.issue_of(key)
    return forge.issue_key(number) if number else None
