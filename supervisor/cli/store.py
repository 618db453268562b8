"""`rig store`."""

import click

from supervisor.cli import options, output
from supervisor.cli.hosts import naming
from supervisor.cli.transport import call, require_local, session
from supervisor.doctor import damaged_store
from supervisor.host.home import Home
from supervisor.model.text import listed
from supervisor.ops import storage


@click.group()
def store() -> None:
    """Look at the store, back it up, restore it, or move it to PostgreSQL.

    Example: rig store backup
    """


@store.command()
@options.as_json
def status(as_json: bool) -> None:
    """Show where the store is, and how much it holds.

    Example: rig store status
    """
    found = call(storage.status)
    shown = {
        "engine": found["engine"],
        "location": found["location"],
        "version": found["version"],
        "host": found["host"],
        "size": f"{found['bytes'] / 1e6:,.1f} MB",
        "holds": found["counts"],
    }
    output.report(found, as_json, output.fields(shown))


@store.command()
@click.argument("path", required=False, metavar="[FILE]")
@options.as_json
def backup(path: str | None, as_json: bool) -> None:
    """Write a checked copy, as a SQLite file, while everything runs on. Default: under RIG_HOME/backups.

    Example: rig store backup ~/rig.db
    """
    made = storage.backup(session(), path)
    output.report(made, as_json, f"Wrote {made['path']}, with {sum(made['counts'].values()):,} records.")


@store.command()
@click.argument("path", required=False, metavar="[FILE]")
@options.as_json
def restore(path: str | None, as_json: bool) -> None:
    """Put a backup in the store's place, and keep the store that was there. Default: the newest sound backup.

    Rows that have landed since the backup are done. Seats that were launched since are stopped.

    Example: rig store restore
    """
    require_local()
    done = damaged_store.restore(Home.find(), path)
    lines = [f"Restored {done['path']}."]
    if done["replaced"]:
        lines.append(f"The store that was there is now {done['replaced']}.")
    if done["landed"]:
        lines.append(f"Landed since, and so done: row {listed(done['landed'])}.")
    lines += [f"To carry on: rig up {name}" for name in done["rigs"]]
    output.report(done, as_json, "\n".join(lines))


@store.command()
@click.argument("url")
@naming
@options.as_json
def move(url: str, name: str | None, as_json: bool) -> None:
    """Copy the store to an empty PostgreSQL database, verify it, and use that from now on.

    With - for the URL, it is read from standard input.

    Example: rig store move postgresql://rig@db/rig
    """
    moved = storage.move(session(), options.read_text(url) if url == "-" else url, name)
    said = f"Copied and verified {sum(moved['counts'].values()):,} records. The store is now {moved['location']}"
    output.report(
        moved, as_json, f"{said}, and this host is {moved['host']}.\nThe original stays at {moved['original']}."
    )
