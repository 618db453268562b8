"""`rig store`."""

import click

from supervisor.cli import options, output
from supervisor.cli.hosts import naming
from supervisor.cli.transport import call, require_local, session
from supervisor.doctor import damaged_store
from supervisor.host.home import Home
from supervisor.model.text import counted, listed
from supervisor.ops import storage


@click.group()
def store() -> None:
    """Inspect, back up, restore or move rig's database (the store).

    Example: rig store backup
    """


@store.command()
@options.as_json
def status(as_json: bool) -> None:
    """Show where the store is, and how much it holds.

    Example: rig store status
    """
    info = call(storage.status)
    shown = {
        "engine": info["engine"],
        "location": info["location"],
        "version": info["version"],
        "host": info["host"],
        "size": f"{info['bytes'] / 1e6:,.1f} MB",
        "holds": [counted(count, table.removesuffix("s")) for table, count in info["counts"].items()],
    }
    output.report(info, as_json, output.fields(shown))


@store.command()
@click.argument("path", required=False, metavar="[FILE]")
@options.as_json
def backup(path: str | None, as_json: bool) -> None:
    """Write a verified copy of the store to a SQLite file.

    Teams keep running meanwhile. By default the file goes in RIG_HOME/backups.

    Example: rig store backup ~/rig.db
    """
    copy = storage.backup(session(), path)
    output.report(copy, as_json, f"Wrote {copy['path']}, with {sum(copy['counts'].values()):,} records.")


@store.command()
@click.argument("path", required=False, metavar="[FILE]")
@options.as_json
def restore(path: str | None, as_json: bool) -> None:
    """Replace the store with a backup.

    The default is the newest undamaged backup. The old store is kept. Rows that were merged since the backup are
    marked done. Seats that were launched since are stopped.

    Example: rig store restore
    """
    require_local()
    restored = damaged_store.restore(Home.find(), path)
    lines = [f"Restored {restored['path']}."]
    if restored["replaced"]:
        lines.append(f"The store that was there is now {restored['replaced']}.")
    if restored["landed"]:
        lines.append(f"Landed since, and so done: row {listed(restored['landed'])}.")
    lines += [f"To carry on: rig up {name}" for name in restored["rigs"]]
    output.report(restored, as_json, "\n".join(lines))


@store.command()
@click.argument("url")
@naming
@options.as_json
def move(url: str, name: str | None, as_json: bool) -> None:
    """Move the store to an empty PostgreSQL database.

    The copy is verified before it is used. Give - for the URL to read it from standard input.

    Example: rig store move postgresql://rig@db/rig
    """
    moved = storage.move(session(), options.read_text(url) if url == "-" else url, name)
    message = f"Copied and verified {sum(moved['counts'].values()):,} records. The store is now {moved['location']}"
    output.report(
        moved, as_json, f"{message}, and this host is {moved['host']}.\nThe original stays at {moved['original']}."
    )
