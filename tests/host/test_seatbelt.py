"""The profile for macOS's sandbox-exec. It is read here as the system is said to read it, and is not enforced."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from supervisor.host.sandbox import seatbelt
from supervisor.host.sandbox.mounts import Mount, readable, writable

USER = Path("/Users/ann")
SEAT = USER / 'Library/Application Support/rig "2"/seat'
MOUNTS = [
    *(Mount(Path("/Users")), Mount(USER), Mount(USER, SEAT / "home", True)),
    *readable(SEAT, USER / "shop/.git", USER / ".claude/settings.json", USER / "tree/.git"),
    *writable(USER / "tree", USER / "shop/.git/refs/heads/rig", *seatbelt.SHARED_TEMPORARY),
    Mount(USER / ".claude", SEAT / "private", True),
    Mount(Path("/private/tmp/tmux-501")),
]
TEXT = r'"(?:[^"\\]|\\.)*"'


def allowed(operation, path):
    """The last rule that matches decides."""
    verdict = "deny"
    for rule in seatbelt.profile(MOUNTS).split("\n"):
        found = re.fullmatch(r"\((allow|deny) ([^()]+?)( \(.*)?\)", rule)
        if not found or not any(re.fullmatch(name.replace("*", ".*"), operation) for name in found[2].split()):
            continue
        filters = [(kind, json.loads(text)) for kind, text in re.findall(rf"\((subpath|literal) ({TEXT})", rule)]
        if not found[3] or any(
            path.is_relative_to(at) if kind == "subpath" else path == Path(at) for kind, at in filters
        ):
            verdict = found[1]
    return verdict == "allow"


@pytest.mark.parametrize(
    ("path", "read", "write"),
    [
        ("/usr/bin/git", True, False),
        (".ssh/id_ed25519", False, False),
        ("shop/.env", False, False),
        ("shop/.git/config", True, False),
        ("shop/.git/refs/heads/main", True, False),
        ("shop/.git/refs/heads/rig/shop/row/1.lock", True, True),
        ("tree/src/a.py", True, True),
        ("tree/.git", True, False),
        (".claude/settings.json", True, False),
        (".claude/settings.local.json", False, False),
        (SEAT / "launch.sh", True, False),
        (SEAT / "home/.npm", True, True),
        ("/private/tmp/tmux-501/default", False, False),
    ],
)
def test_what_may_be_read_and_written(path, read, write):
    assert (allowed("file-read-data", USER / path), allowed("file-write-data", USER / path)) == (read, write)


def test_sockets_are_only_its_own_and_no_rule_can_be_renamed_away():
    sockets = [USER / "tree/db.sock", Path("/private/tmp/ssh-agent"), USER / ".docker/run/docker.sock"]
    assert [allowed("network-outbound", path) for path in sockets] == [True, False, False]
    assert [allowed("file-write-unlink", USER / name) for name in ("tree", "tree/src")] == [False, True]
    for rule in re.sub(TEXT, "", seatbelt.profile(MOUNTS)).split("\n"):
        assert rule.count("(") == rule.count(")") > 0


def test_a_folder_that_stands_in_for_another_has_links_to_what_would_show_through(tmp_path):
    user = tmp_path / "ann"
    home = tmp_path / "it's home"
    private = tmp_path / "private"
    for folder in (user / ".claude", home, private):
        folder.mkdir(parents=True)
    settings = user / ".claude/settings.json"
    settings.write_text("the user's")
    mounts = [Mount(user, home, True), Mount(user / ".claude", private, True), *readable(settings, user / "absent")]
    env = {"HOME": str(user), "PATH": "/usr/bin:/bin"}
    command = [*seatbelt.entrance(mounts, env), "sh", "-c", "cat ~/.claude/settings.json; touch ~/.claude/new"]
    for _ in range(2):
        assert subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout == "the user's"
    assert ([path.name for path in home.iterdir()], (private / "new").exists()) == ([".claude"], True)
