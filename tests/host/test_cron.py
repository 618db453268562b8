"""With the real cron and crontab, in a mount namespace where their spool and the system's jobs are scratch folders."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.world import BUILDER, until

pytestmark = pytest.mark.skipif(sys.platform == "darwin", reason="launchd takes its place there")
OWN = "# mine, with  odd   spacing\nMAILTO=''\n\n0 0 31 2 *  echo 'rig tick' # café\n"


@pytest.fixture
def cron(world):
    """Puts crontab on the PATH, and returns the command that runs the daemon."""
    prefix = next((path for path in (Path("/"), Path(sys.prefix, "cron")) if (path / "usr/sbin/cron").exists()), None)
    if not os.environ.get("CI") and not (prefix and os.geteuid() == 0):
        pytest.skip("needs Debian's cron, and root for the mount namespace")
    assert prefix, "cron is missing; run scripts/test"
    for folder in ("spool/cron/crontabs", "run", "empty"):
        (world.root / folder).mkdir(parents=True)
    mounts = {"/var/spool": world.root / "spool", "/run": world.root / "run", "/etc/cron.d": world.root / "empty"}
    mounts["/etc/crontab"] = Path("/dev/null")
    script = "".join(f"mount --bind {ours} {place} && " for place, ours in mounts.items() if os.path.exists(place))
    private = ["unshare", "--mount", "sh", "-c", f'{script}exec "$@"', "sh"]
    (world.bin / "crontab").write_text(f'#!/bin/sh\nexec {shlex.join(private)} {prefix}/usr/bin/crontab "$@"\n')
    (world.bin / "crontab").chmod(0o755)
    return [*private, prefix / "usr/sbin/cron", "-f"]


def test_install_and_remove_leave_the_users_own_entries_as_they_were(world, cron):
    assert world.json("cron", "show") == []
    world.run("crontab", "-", input=OWN)
    world.rig("cron", "install")
    periodic, reboot = world.json("cron", "install", "--every", "2h", "--relaunch-idle", "8h")
    assert (periodic[:12], reboot[:8]) == ("0 */2 * * * ", "@reboot ")
    assert world.run("crontab", "-l").stdout == f"{OWN}{periodic}\n{reboot}\n"
    assert world.json("cron", "remove", env=world.env | {"RIG_HOME": str(world.root / "other")}) == []
    assert "divide" in world.refusal("cron", "install", "--every", "7m", status=2)
    world.rig("cron", "remove")
    assert world.run("crontab", "-l").stdout == OWN


def test_a_crontab_that_cannot_be_read_is_not_overwritten(world):
    assert "Install cron" in world.refusal("cron", "install")
    (world.bin / "crontab").write_text(f'#!/bin/sh\necho "$1" >>{world.root}/calls; echo not allowed >&2; exit 1\n')
    (world.bin / "crontab").chmod(0o755)
    assert "not allowed" in world.refusal("cron", "install")
    assert (world.root / "calls").read_text() == "-l\n"


@pytest.mark.slow
def test_a_real_cron_relaunches_an_idle_seat_at_boot_and_then_by_the_minute(world, cron):
    state = world.root / "it's 100% state"
    world.env["RIG_HOME"] = str(state)
    (seat,) = world.up(BUILDER)
    seat.send("hello", "--reply")
    world.run("crontab", "-", input=f"HOME={world.home}\n")
    world.rig("cron", "install", "--every", "1m", "--relaunch-idle", "0s")
    with subprocess.Popen(cron, env=world.env) as daemon:
        try:
            assert seat.starts(2)["resumed"] == seat.starts(1)["conversation"]
            until(lambda: "in its own conversation" in (state / "tick.log").read_text())
            seat.send("another turn", "--reply")
            until(lambda: len(seat.heard("start")) == 3, 120)
        finally:
            daemon.kill()
