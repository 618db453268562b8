"""The real PgBouncer, in front of the tests' PostgreSQL."""

import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import psycopg
import pytest

from tests.support.postgres import PASSWORD
from tests.support.world import until

SETTINGS = """[databases]
* = host=127.0.0.1 port={server}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = md5
auth_file = {users}
pool_mode = {mode}
default_pool_size = {size}
server_round_robin = 1
"""


def answers(url):
    with suppress(psycopg.OperationalError), psycopg.connect(url):
        return True
    return False


@contextmanager
def pooled(postgres, mode="transaction", size=3):
    """Gives the URL of a new database. Its sessions take turns, so no client meets the same one twice running."""
    program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
    if not program:
        pytest.skip("PgBouncer is missing; run scripts/test")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    users = postgres.root / "users.txt"
    settings = postgres.root / f"pooler-{port}.ini"
    users.write_text(f'"rig" "{PASSWORD}"\n')
    settings.write_text(SETTINGS.format(server=postgres.port, port=port, users=users, mode=mode, size=size))
    url = f"postgresql://rig:{PASSWORD}@127.0.0.1:{port}{urlsplit(postgres.database()).path}"
    with subprocess.Popen([*postgres.user, program, "--quiet", settings], env={"PATH": "/usr/bin:/bin"}) as pooler:
        try:
            until(lambda: answers(url))
            yield url
        finally:
            pooler.kill()
