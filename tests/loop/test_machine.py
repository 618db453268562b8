"""The machine changes under a running team: a new login, a reboot, a cleaner of /tmp, and sleep."""

import json
import re
import shutil
from pathlib import Path

import pytest

from supervisor.host import capped_log, ssh_agent
from supervisor.host.home import Home
from supervisor.seats import transcript
from tests.support.world import BUILDER, kill, running, until

# It stands in for ssh, and lets in whoever has an agent with a key.
SSH = """#!/bin/sh
ssh-add -l >/dev/null 2>&1 || { echo 'Permission denied (publickey).' >&2; exit 255; }
exec sh -c "$2"
"""


def findings(world, check, **how):
    return [one for one in world.json("doctor", "--no-canary", status=None, **how) if one["check"] == check]


class Agent:
    """A real one, in a folder named as OpenSSH does."""

    def __init__(self, world, name, key="key"):
        if not (world.root / key).exists():
            world.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", world.root / key)
        self.socket = world.root / "tmp" / f"ssh-{name}" / "agent.1"
        self.socket.parent.mkdir()
        self.pid = int(re.search(r"PID=(\d+)", world.run("ssh-agent", "-s", "-a", self.socket).stdout)[1])
        self.env = world.env | {"SSH_AUTH_SOCK": str(self.socket)}
        world.run("ssh-add", world.root / key, env=self.env)

    def end(self):
        kill(self.pid)


@pytest.fixture
def agent(world):
    made = []
    yield lambda *args: made.append(Agent(world, *args)) or made[-1]
    for one in made:
        if running(one.pid):  # It hides its environment, so the world would not find it.
            one.end()


def test_an_agent_that_is_gone_is_followed_only_to_one_with_the_same_key(world, agent):
    home = Home(world.state)
    first = agent("first")
    ssh_agent.adopt(home, ssh_agent.SUPERVISORS, first.env)
    link = Path(ssh_agent.address(home, ssh_agent.SUPERVISORS))
    other = agent("other", "another-key")
    ssh_agent.offer(home, other.env)
    first.end()
    ssh_agent.repair(home)
    assert link.readlink() == first.socket
    second = agent("second")
    ssh_agent.repair(home)
    ssh_agent.adopt(home, ssh_agent.SUPERVISORS, first.env)  # From a terminal of the old login.
    assert link.readlink() == second.socket
    second.end()
    ssh_agent.offer(home, other.env)
    assert link.readlink() == other.socket
    shutil.rmtree(first.socket.parent)
    agent("first")
    ssh_agent.repair(home)
    assert link.readlink() == first.socket


@pytest.mark.slow
@pytest.mark.parametrize("ritual", ["none", "any command"])
def test_rows_are_fetched_signed_and_pushed_after_a_new_login(world, agent, ritual):
    first = agent("first")
    (world.bin / "ssh-stand-in").write_text(SSH)
    (world.bin / "ssh-stand-in").chmod(0o755)
    remote = world.root / "remote.git"
    world.git("clone", "-q", "--bare", world.repo, remote)
    world.git("remote", "add", "origin", f"box:{remote}")
    public = f"key::{(world.root / 'key.pub').read_text().strip()}"
    settings = {"core.sshCommand": "ssh-stand-in", "ssh.variant": "simple", "gpg.format": "ssh"}
    for name, value in (settings | {"user.signingkey": public, "commit.gpgsign": "true"}).items():
        world.git("config", name, value)
    world.env, plain = first.env, world.env
    builder, reviewer = world.up(land={"push": "origin"})
    world.env = plain
    first.end()
    said = " ".join(one["detail"] for one in findings(world, "shop"))
    assert all(words in said for words in ("ssh agent", "cannot reach origin", "cannot sign"))
    row = world.create()
    world.row_becomes(row, "Permission denied")
    second = agent("second")
    if ritual == "any command":
        elsewhere = world.root / "elsewhere"
        second.socket.parent.rename(elsewhere)
        world.rig("ps", env=world.env | {"SSH_AUTH_SOCK": str(elsewhere / "agent.1")})
    builder.build(row)
    reviewer.approve(row)
    world.row_becomes(row, state="done")
    assert "gpgsig" in world.git("cat-file", "commit", "main^2", cwd=remote)
    assert (findings(world, "shop"), len(builder.heard("start"))) == ([], 1)


@pytest.mark.slow
def test_after_a_reboot_a_tick_brings_the_team_back_without_the_folders_of_the_last_login(world):
    login = world.root / "run/user"
    for folder in (login, world.root / "tmp/shell"):
        folder.mkdir(parents=True)
    tools = world.root / "tools"
    (login / "bin").symlink_to(tools)
    tools.mkdir()
    world.env |= {"XDG_RUNTIME_DIR": str(login), "TMPDIR": str(world.root / "tmp/shell")}
    world.env |= {"RIG_TMUX_SOCKET": str(login / "tmux"), "PATH": f"{login}/bin:{world.bin}"}
    builder, reviewer = world.up(check="mktemp")
    row = world.create()
    builder.holds(row, "build")
    builder.sh("echo unsaved >unsaved")
    world.switch_off()
    shutil.rmtree(world.root / "run")
    (world.root / "run").touch()  # As for anyone but root, it cannot be made again.
    shutil.rmtree(world.root / "tmp/shell")
    world.run(world.state / "bin/rig", "tick", env={"RIG_HOME": world.state, "HOME": world.home})
    assert builder.starts(2)["resumed"] == builder.starts(1)["conversation"]
    assert ("XDG_RUNTIME_DIR" in builder.env, str(tools) in builder.env["PATH"]) == (False, True)
    builder.sh("mktemp; git add unsaved; git commit -qm Saved; rig done --summary Done")
    reviewer.approve(row)
    world.row_becomes(row, state="done")
    assert ["XDG_RUNTIME_DIR" in one["detail"] for one in findings(world, "shop")] == [True]


def test_seats_stay_in_reach_when_the_tmux_socket_is_deleted(world):
    socket = world.root / "sockets/tmux"
    world.env["RIG_TMUX_SOCKET"] = str(socket)
    (builder,) = world.up(BUILDER)
    shutil.rmtree(socket.parent)
    assert builder.send("first", "--wait")["state"] == "delivered"
    world.rig("supervisor", "stop")
    socket.unlink()
    world.run("tmux", "-S", socket, "new-session", "-d", "-s", "mine", "cat")
    assert builder.send("second", "--wait")["state"] == "delivered"
    assert world.run("tmux", "-S", socket, "ls", "-F", "#S").stdout == "mine\n"
    assert len(builder.heard("start")) == 1


@pytest.mark.slow
def test_a_tmux_that_is_upgraded_under_its_server_is_not_used_as_its_client(world):
    world.install("tmux", shutil.copy(shutil.which("tmux"), world.root / "tmux-old"))
    (builder,) = world.up(BUILDER)
    (world.root / "tmux-new").write_text("#!/bin/sh\necho server exited unexpectedly >&2; exit 1\n")
    (world.root / "tmux-new").chmod(0o755)
    world.install("tmux", world.root / "tmux-new")
    (world.root / "tmux-old").unlink()
    assert builder.send("hello", "--wait", "--timeout", "60s")["state"] == "delivered"
    assert len(builder.heard("start")) == 1


def inhibitor(world, script):
    for name in ("systemd-inhibit", "caffeinate"):
        (world.bin / name).write_text(
            f"#!/bin/sh\nwhile case $1 in -*) ;; *) false ;; esac; do shift; done\n{script}\n"
        )
        (world.bin / name).chmod(0o755)


@pytest.mark.slow
def test_idle_sleep_is_held_off_only_while_rows_move_and_the_supervisor_lives(world):
    held = world.root / "held"
    inhibitor(world, f'echo $$ >{held}; exec "$@"')

    def holder():
        pid = held.read_text().strip() if held.exists() else ""
        return pid and running(int(pid))

    builder, _ = world.up()
    until(lambda: not holder())
    row = world.create()
    builder.holds(row, "build")
    until(holder)
    builder.sh("rig block --ask 'Which colour?'")
    until(lambda: not holder())
    world.rig("answer", world.json("asks")[0]["id"], "Blue")
    world.row_becomes(row, state="active")
    until(holder)
    kill(world.supervisor())
    until(lambda: not holder())
    assert [one["status"] for one in findings(world, "sleep")] == ["ok"]
    inhibitor(world, "echo Access denied >&2; exit 1")
    assert "Access denied" in findings(world, "sleep")[0]["detail"]


def size_of_transcripts(folder):
    return sum(map(transcript.size_of, folder.glob("transcript*")))


@pytest.mark.slow
def test_a_flood_is_capped_masked_and_recorded_while_the_supervisor_is_down(world):
    world.rig("secret", "set", "KEY", input="hunter2-hunter2")
    flood = "yes 'the key is hunter2-hunter2, again and again' | head -c 60000000"
    script = f"echo '>'; read go; {flood}; echo; echo the end; read go"
    runtime = {"command": ["sh", "-c", script], "hooks": False, "screen": {"ready": "^$"}}
    (seat,) = world.up(BUILDER, runtime=runtime)
    world.rig("supervisor", "stop")
    folder = world.state / "rigs/shop/seats/dev-builder"
    sizes = []
    seat.keys("Enter")
    until(lambda: sizes.append(size_of_transcripts(folder)) or "the end" in seat.screen(), 240)
    until(lambda: (folder / "transcript.json").exists(), 240)
    assert max(*sizes, size_of_transcripts(folder)) < 17 << 20
    assert "hunter2" not in json.dumps(transcript.archive(folder / "transcript")["lines"])
    assert world.json("transcript", "builder", "--tail", 1) == ["the end"]
    recorded = world.look(lambda session: [one.output for one in session.store.actions.where("TRUE")])
    assert "the key is [secret KEY]" in "".join(recorded)
    assert "unter2" not in "".join(recorded)
    assert world.supervisor() is None


def test_the_record_reads_on_from_a_transcript_that_was_moved_aside(tmp_path):
    path = tmp_path / "transcript"
    path.write_bytes(b"read\n")
    place = transcript.end_of(path)
    with path.open("ab") as file:
        file.write(b"unread\n")
    path.rename(transcript.previous(path))
    path.write_bytes(b"new\n")
    assert transcript.after(path, place) == (b"unread\nnew\n", transcript.end_of(path))


def test_a_log_is_cut_to_its_last_lines_under_its_writer(tmp_path):
    with (path := tmp_path / "log").open("ab", buffering=0) as writer:
        writer.write(b"a line\n" * 1_000_000)
        capped_log.trim(path)
        writer.write(b"the last\n")
    assert path.stat().st_size < capped_log.TAIL + 100
    assert set(path.read_bytes().splitlines()) == {b"a line", b"the last"}
