"""What a release left with its user, as text, and putting it back into a World.

Each folder of releases/ holds:
  sqlite.sql      the store of one machine; a backup is a file of the same kind
  postgres.sql    that store after `rig store move`, and once a second host has used it
  files.yaml      the rest of RIG_HOME that is in a format of ours, the team files, and the worktrees with their notes
  repository.git-export   the branches and the salvage refs
  replies.json    what the commands read from it all, at the time
  migrations.json the digest of each migration
"""

import getpass
import hashlib
import os
import re
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import psycopg
import yaml

from supervisor.host import files
from supervisor.store import database
from tests.support.world import ROOT

FOLDER = Path(__file__).with_name("releases")


def digests():
    folder = Path(database.MIGRATIONS)
    return {name: hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in database.migrations()}


def places(world):
    """Each path of the machine at hand, by the mark that stands for it."""
    return {"@WORLD@": str(world.root), "@PYTHON@": sys.executable, "@SOURCE@": str(ROOT)}


class Release:
    def __init__(self, folder, world):
        self.folder = folder
        self.world = world

    def read(self, name):
        text = (self.folder / name).read_bytes().decode()
        for mark, path in places(self.world).items():
            text = text.replace(mark, path)
        return text

    def write(self, name, text):
        for mark, path in places(self.world).items():
            text = text.replace(path, mark)
        private = (
            rf"/var/tmp|{re.escape(sys.prefix)}|\b{re.escape(os.uname().nodename)}\b|[/'\"]{getpass.getuser()}[/'\"@]"
        )
        found = re.search(f".{{0,60}}({private}).{{0,60}}", text)
        assert not found, f"{name} holds {found[0]}"
        (self.folder / name).write_bytes(text.encode())

    def restore(self, url=None):
        """Without any of today's code. Returns how many records each table has."""
        world = self.world
        kept = yaml.load(self.read("files.yaml"), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        world.git("fast-import", "--quiet", "--force", input=self.read("repository.git-export"))
        world.git("reset", "-q", "--hard")
        for path, start in kept["worktrees"].items():
            world.git("worktree", "add", "-q", world.root / path, start)
        for name, text in (kept["files"] | (kept["shared"] if url else {})).items():
            files.write(world.root / name, text.replace("@STORE@", url or ""), durable=False)
        if url:
            with psycopg.connect(url) as connection:
                connection.execute(self.read("postgres.sql"))
                tables = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()
                return counts(connection, (name for (name,) in tables if name != "schema_version"))
        with closing(sqlite3.connect(world.state / "store.db")) as connection:
            connection.executescript(self.read("sqlite.sql"))
            tables = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
            return counts(connection, (name for (name,) in tables if name != "sqlite_sequence"))


def counts(connection, tables):
    return {name: connection.execute(f'SELECT count(*) FROM "{name}"').fetchone()[0] for name in tables}
