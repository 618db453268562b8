"""A throwaway PostgreSQL server."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest

PASSWORD = "a-dummy-password"


def programs():
    """Debian keeps them off the PATH."""
    found = shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)
    return Path(found).resolve().parent if found else pytest.skip("PostgreSQL is missing; run scripts/test")


class Postgres:
    def __init__(self, address="127.0.0.1", enter=(), durable=False):
        """`enter` is a command that puts it in a network namespace. It is always within our own reach by its socket."""
        self.programs = programs()
        self.address = address
        self.enter = list(enter)
        self.root = Path(tempfile.mkdtemp(prefix="rig-pg-", dir="/var/tmp"))
        (self.root / "password").write_text(PASSWORD)
        self.user = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] * (os.geteuid() == 0)  # Never root.
        if self.user:
            os.chown(self.root, 65534, 65534)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.run("initdb", "--no-sync", "-E", "UTF8", "-U", "rig", "-A", "md5", "--pwfile", self.root / "password")
        settings = {"port": self.port, "listen_addresses": address, "unix_socket_directories": self.root}
        settings |= {"fsync": "on" if durable else "off", "max_connections": 300}
        (self.root / "data/postgresql.auto.conf").write_text("".join(f"{k} = '{v}'\n" for k, v in settings.items()))
        with (self.root / "data/pg_hba.conf").open("a") as access:
            access.write("host all all samenet md5\n")
        self.start()

    def run(self, program, *words):
        command = [*self.enter, *self.user, self.programs / program, "-D", self.root / "data", *words]
        done = subprocess.run(command, env={"PATH": os.environ["PATH"]}, cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    def start(self):
        self.run("pg_ctl", "start", "--wait", "-l", self.root / "log")

    def stop(self):
        self.run("pg_ctl", "stop", "--wait", "-m", "immediate")

    def database(self):
        with psycopg.connect(self.nearby("postgres"), autocommit=True) as admin:
            admin.execute(f"CREATE DATABASE {(name := f'rig_{os.urandom(4).hex()}')}")
        return f"postgresql://rig:{PASSWORD}@{self.address}:{self.port}/{name}"

    def nearby(self, url):
        return f"postgresql://rig:{PASSWORD}@/{url.rpartition('/')[2]}?host={self.root}&port={self.port}"

    def close(self):
        if (self.root / "data/postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.root)
