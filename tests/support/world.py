"""A throwaway user: a home, a repository and a private tmux server, in an environment built from nothing."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import psutil
import yaml

from supervisor import runtimes
from supervisor.host.home import Home
from supervisor.host.processes import environment
from supervisor.model.errors import RigError
from supervisor.opening import open_context
from supervisor.ops import asks, events, messages, rows, seats
from supervisor.session import Session
from tests.support import clis

ROOT = Path(__file__).parents[2]
RIG = str(Path(sys.executable).with_name("rig"))
AGENTS = ROOT / "tests/agents/node_modules/.bin"
NEWER_NODE = ROOT / ".venv/node/bin"  # scripts/test installs one here when the system's is too old.
PATIENCE = 60
SERVICES = ("crontab", "launchctl", "systemd-inhibit", "caffeinate", "osascript", "security")
AGENT_PROGRAMS = [runtimes.named(name).program for name in (*runtimes.AGENTS, *runtimes.OVER_ACP)]
BUILDER = {"id": "builder", "role": "implementer", "family": "north"}
REVIEWER = {"id": "reviewer", "role": "reviewer", "family": "south"}
SPINNER = "thinking for {n}s"
DIALOG = "Proceed? [y/n]"


def until(condition, seconds=PATIENCE):
    """The first true value of `condition`."""
    deadline = time.monotonic() + seconds
    pause = 0.02
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        pause = min(pause * 1.3, 0.25)
        time.sleep(pause)
    return value


def running(pid):
    with suppress(psutil.NoSuchProcess):
        # It shows as a zombie once its main thread is gone, while the others still hold its files and locks.
        process = psutil.Process(pid)
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    return False


def command_line(pid):
    """Empty once it has ended. Linux also shows none during an `exec`, and that is waited out."""

    def read():
        with suppress(psutil.NoSuchProcess):
            return " ".join(psutil.Process(pid).cmdline())
        return ""

    line = read()
    while not line and environment(pid) is not None:
        line = read()
    return line


def kill(pid):
    psutil.Process(pid).kill()
    until(lambda: not running(pid))


@cache
def system_programs():
    """Only these are on a world's PATH, so that none of the machine's own agent CLIs or services is found."""
    found = {name: f"{folder}/{name}" for folder in ("/usr/bin", "/bin") for name in os.listdir(folder)}
    if psutil.MACOS:  # The scripts that tests give to seats are written for GNU's. rig itself runs neither.
        found |= {name: shutil.which(f"g{name}") for name in ("sed", "timeout", "truncate") if shutil.which(f"g{name}")}
        found["setsid"] = str(Path(__file__).with_name("setsid.pl"))
    return {name: program for name, program in found.items() if name not in (*AGENT_PROGRAMS, *SERVICES)}


class Spawned(subprocess.Popen):
    def __exit__(self, failure, *rest):
        if failure:  # Or a test that has failed would wait for it for ever.
            self.kill()
        super().__exit__(failure, *rest)


class Seat:
    def __init__(self, world, name):
        self.world = world
        self.name = name

    def status(self):
        return self.world.look(seats.status, self.name)

    def becomes(self, state, reason=""):
        return until(lambda: (now := self.status())["state"] == state and reason in now["reason"] and now)

    def screen(self):
        return self.world.rig("capture", self.name).stdout

    def keys(self, *keys):
        self.world.tmux("send-keys", "-t", f"={self.name}:", *keys)

    def send(self, text, *options, **how):
        return self.world.json("send", self.name, "--text-file", "-", *options, input=text, **how)

    @property
    def worktree(self):
        return Path(self.status()["worktree"])


class Puppet(Seat):
    def __init__(self, world, name):
        super().__init__(world, name)
        self.folder = world.root / "puppets" / name
        self.folder.mkdir(parents=True, exist_ok=True)

    def act(self, **acts):
        (self.folder / "acts.new").write_text(json.dumps(acts))
        (self.folder / "acts.new").replace(self.folder / "acts")

    def heard(self, kind):
        text = (self.folder / "heard").read_text() if (self.folder / "heard").exists() else ""
        return [entry[kind] for entry in map(json.loads, text.split("\n")[:-1]) if kind in entry]

    def prompts(self, containing=""):
        return [prompt for prompt in self.heard("prompt") if containing in prompt]

    def hears(self, text):
        """Once it has also reported the prompt, so that no hook of the test's overtakes that."""
        return until(lambda: (found := self.prompts(text)) and not self.heard("reporting")[-1] and found)[-1]

    def starts(self, count):
        return until(lambda: self.heard("start")[count - 1 :])[0]

    @property
    def env(self):
        return self.heard("start")[-1]["env"]

    def sh(self, script, status=0):
        """Run a script as this agent's tool call, inside a turn of its own."""
        self.world.rests(self)
        script = f"rig hook working; set -e\n{script}"
        done = self.world.run("sh", "-c", script, cwd=self.env["PWD"], env=self.env, status=status)
        self.hook("idle")
        return done.stdout + done.stderr

    def hook(self, *words):
        done = self.world.run("rig", "hook", *words, env=self.env, status=None)
        # One that has reported the end of a row's last turn, and is slow to exit, is ended as left over from that row.
        assert done.returncode == 0 or (words[0], done.returncode) == ("idle", -signal.SIGTERM), done.stderr

    def nudges(self):
        return [event["data"]["step"] for event in self.world.events("seat.nudged") if event["seat"] == self.name]

    def commit(self, path, text, then=""):
        write = f"mkdir -p $(dirname {path}); echo {shlex.quote(text)} >{path}"
        return self.sh(f"{write}; git add -f {path}; git commit -qm 'Write {path}'\n{then}")

    def holds(self, row, stage):
        shown = self.world.row_becomes(row, state="active", stage=stage, owner=self.name)
        self.hears(f"row {row}")
        return shown

    def build(self, row, path="change.txt", text="change"):
        self.holds(row, "build")
        self.commit(path, text, then="rig done --summary 'Built and tried it'")

    def approve(self, row):
        self.holds(row, "review")
        self.sh("rig approve --summary 'Read and tried it'")


class World:
    def __init__(self):
        # Not under /tmp, which Codex treats specially; and short, because a socket's path is limited.
        self.root = Path(tempfile.mkdtemp(prefix="rig-", dir="/var/tmp")).resolve()
        self.home = self.root / "home"
        self.state = self.root / "state"
        self.bin = self.root / "bin"
        for folder in (self.home, self.bin, self.root / "tmp"):
            folder.mkdir()
        for program in ("git", "tmux", "node", "npm"):
            assert shutil.which(program), f"{program} is missing; run scripts/test"
        for name, program in system_programs().items():
            os.symlink(program, f"{self.bin}/{name}")
        for program in ("git", "tmux", "node", "npm"):
            self.install(program, shutil.which(program, path=NEWER_NODE) or shutil.which(program))
        self.env = {
            "PATH": str(self.bin),
            "HOME": str(self.home),
            "LANG": "en_US.UTF-8" if psutil.MACOS else "C.UTF-8",
            "TMPDIR": str(self.root / "tmp"),
            "XDG_RUNTIME_DIR": str(self.root / "tmp"),
            "TMUX_TMPDIR": str(self.root / "tmp"),
            "RIG_HOME": str(self.state),
            "RIG_TMUX_SOCKET": str(self.root / "tmux"),
        }
        self.rig_program = RIG
        (self.home / ".gitconfig").write_text("[user]\nname = Tester\nemail = tester@example.invalid\n")
        self.repo = self.make_repo("shop")

    def install(self, name, program):
        (self.bin / name).unlink(missing_ok=True)
        if program:
            (self.bin / name).symlink_to(program)

    def make_repo(self, name, files=None):
        repo = self.root / name
        repo.mkdir()
        self.git("init", "-qb", "main", cwd=repo)
        self.commit(files or {"README": "A shop\n", ".gitignore": ".env\n"}, repo)
        return repo

    def commit(self, files, repo=None):
        repo = repo or self.repo
        for name, text in files.items():
            (repo / name).parent.mkdir(parents=True, exist_ok=True)
            (repo / name).write_text(text)
        self.git("add", "-f", *files, cwd=repo)
        self.git("commit", "-qm", f"Write {', '.join(files)}", cwd=repo)

    def run(self, *words, status=0, cwd=None, env=None, input="", seconds=180):
        done = subprocess.run(
            list(map(str, words)),
            cwd=cwd or self.repo,
            env=env or self.env,
            input=input,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=seconds,
            # Linux shares the cores out by session, and in ours it would queue behind every other test.
            start_new_session=True,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert status in (None, done.returncode), f"{words} exited with {done.returncode}:\n{done.stdout}{done.stderr}"
        return done

    def spawn(self, *args, **how):
        words = [self.rig_program, *map(str, args)]
        return Spawned(
            words, cwd=self.repo, env=self.env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **how
        )

    def git(self, *args, **how):
        return self.run("git", *args, **how).stdout.strip()

    def tmux(self, *args, **how):
        return self.run("tmux", "-u", "-S", self.root / "tmux", *args, **how).stdout

    def terminal(self, name, command, size=(100, 30)):
        """Runs a command in a session of its own, and returns a function that reads the screen."""
        self.tmux("new-session", "-d", "-s", name, "-x", size[0], "-y", size[1], "-c", self.repo, f"{command}; cat")
        return lambda *options: self.tmux("capture-pane", "-p", *options, "-t", f"={name}:")

    def rig(self, *args, **how):
        return self.run(self.rig_program, *args, **how)

    def refusal(self, *args, status=1, **how):
        return self.rig(*args, status=status, **how).stderr

    def json(self, *args, **how):
        return json.loads(self.rig(*args, "--json", **how).stdout)

    def look(self, operation, *args, **options):
        """What the command would print as JSON, without a process for each time that a test looks."""
        with open_context(Home(Path(self.env["RIG_HOME"]).resolve(), self.env.get("RIG_STORE", ""))) as context:
            return json.loads(json.dumps(operation(Session(context, None, self.repo, actor="human"), *args, **options)))

    def team_file(self, *members, runtime=None, **settings):
        python = [sys.executable, "-IS", "-Xmodel={{ model }}"]  # Python ignores it. A row can then name a model.
        command = [*python, str(Path(__file__).with_name("puppet.py")), str(self.root / "puppets")]
        screen = {
            "ready": r"^ask:\s*$",
            "working": r"^thinking for",
            "needs_input": r"Proceed\?",
            "lost": "no such chat",
        }
        puppet = {
            "command": command,
            "resume": [*command, "{{ conversation }}"],
            "quit": "bye",
            "hooks": True,
            "screen": screen,
        }
        pods = [
            {"id": "dev", "members": [{"runtime": "puppet", **member} for member in members or (BUILDER, REVIEWER)]}
        ]
        path = self.root / f"{settings.get('name', 'team')}.yaml"
        settings.setdefault("check", "none")
        if settings["check"] is None:  # It is left to be detected.
            del settings["check"]
        path.write_text(yaml.safe_dump({"runtimes": {"puppet": puppet | (runtime or {})}, "pods": pods, **settings}))
        return path

    def up(self, *members, **settings):
        return [Puppet(self, seat["name"]) for seat in self.json("up", self.team_file(*members, **settings))["seats"]]

    def limit(self, **seconds):
        """Change the rig's time limits. A test that began with short ones would race them while it set the scene."""
        self.look(
            lambda session: session.store.rigs.update(rig := session.rig(None), rules=rig.rules._replace(**seconds))
        )

    def rests(self, seat):
        """Wait until a seat is between turns with no mail."""

        def resting(session):
            if list((self.state / "rigs").glob(f"*/seats/{seat.name.split('@')[0]}/spool/*.signal")):
                return False
            with session.store.transaction():
                now = session.context.seat(seat.name)
                launch = session.store.launches.get(now.launch)
                waiting = session.store.messages.pending(seat.name)
            between_turns = launch and launch.hook != "working" and launch.reminder != "due"
            return bool(now.state == "idle" and between_turns and not waiting and not now.focus.next)

        until(lambda: self.look(resting))

    def create(self, summary="Make a change", *options):
        return self.json("queue", "create", "--summary", summary, *options)["id"]

    def row(self, number):
        return self.look(rows.show, number)

    def row_becomes(self, number, reason="", **fields):
        def fitting():
            with suppress(RigError):  # The supervisor may have yet to make it.
                row = self.row(number)
                return fields.items() <= row.items() and reason in (row["reason"] or "") and row

        return until(fitting)

    def message_waits(self, message, reason):
        until(lambda: reason in (self.look(messages.show, [message["id"]])[0]["reason"] or ""))

    def ask(self, kind):
        return until(lambda: [ask for ask in self.look(asks.list_asks, None, False)["items"] if ask["kind"] == kind])[0]

    def events(self, type):
        return self.look(events.list_events, None, {"types": [type]}, since=0)["items"]

    def shut(self, row):
        gates = self.json("gate", row, status=None)
        return {gate["gate"]: gate["verdict"] for gate in gates if gate["verdict"] in ("fail", "missing")}

    def on_trunk(self, path):
        shown = self.run("git", "show", f"main:{path}", status=None)
        return None if shown.returncode else shown.stdout.strip()

    def supervisor(self):
        return self.json("supervisor", "status")["pid"]

    @contextmanager
    def supervisor_stilled(self):
        """Suspend it, at a moment when it cannot hold the store's lock."""
        with open_context(Home(self.state)) as context, context.store.transaction():
            process = psutil.Process(self.supervisor())
            process.suspend()
            until(lambda: process.status() == psutil.STATUS_STOPPED)
        try:
            yield
        finally:
            process.resume()

    def processes(self):
        """Those started in this world: each has its home, or, where macOS hides that, works in its folder."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                env = environment(process.pid)
                hidden = psutil.MACOS and env == {} and Path(process.cwd()).is_relative_to(self.root)
                if (hidden or (env or {}).get("HOME") == str(self.home)) and running(process.pid):
                    found.append(process)
        return found

    def process_names(self):
        """By id. One that ends meanwhile is left out."""
        names = {}
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                names[process.pid] = process.name()
        return names

    def log(self):
        return "".join(path.read_text() for path in self.state.glob("supervisor.log"))

    def story(self):
        """For a failed test."""
        screens = [
            f"--- {name}\n{self.tmux('capture-pane', '-p', '-t', f'={name}:').strip()}"
            for name in self.tmux("ls", "-F", "#S", status=None).split()
        ]
        reports = [
            self.rig(*words.split(), status=None).stdout[-6000:]
            for words in ("ps --nodes", "queue list --all", "asks", "events")
        ]
        return "\n".join([*screens, *reports, self.log()])

    def switch_off(self):
        while processes := self.processes():
            for process in processes:
                with suppress(psutil.Error):
                    process.kill()
            until(lambda: not any(running(process.pid) for process in processes))

    def close(self):
        self.switch_off()
        shutil.rmtree(self.root, ignore_errors=True)

    def use_agents(self, model, *names, **how):
        """Put the pinned CLIs on the PATH, logged in to the scripted model."""
        for name in names:
            assert os.path.exists(AGENTS / name), "the agent CLIs are missing; run scripts/test"
            self.install(name, AGENTS / name)
            clis.of(name).log_in(self, model, **how)
