"""tmux. A pane is ours only if it carries the tags that were put on it at launch, whatever it is called."""

import fcntl
import hashlib
import os
import shlex
import shutil
import subprocess
import termios
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from supervisor.host import tmux_server
from supervisor.host.daemon import Machine
from supervisor.host.home import Home
from supervisor.model.errors import RigError
from supervisor.rules import screen
from supervisor.rules.screen import Screen

SIZE = ("-x", "160", "-y", "50")
TIMEOUT = 10
MAX_SOCKET_PATH = 100  # macOS has room for 103 bytes, and tmux_server may add two.
NO_SERVER = ("no server running", "No such file or directory", "Connection refused", "server exited")
FIELDS = (
    "pane_id pid pane_pid pane_dead pane_dead_status pane_in_mode session_attached session_activity window_activity"
)
TAGS = ("@rig_owner", "@rig_seat", "@rig_launch", "@rig_status")
LISTING = "\t".join(f"#{{{name}}}" for name in (*FIELDS.split(), *TAGS, "pane_tty"))


class TmuxError(RigError):
    pass


class Pane(NamedTuple):
    id: str
    server: int
    pid: int
    dead: bool
    status: str  # Once dead; it can be empty for a moment.
    in_mode: bool
    attached: bool
    touched_at: int  # By a human. This and the next are whole seconds.
    output_at: int
    seat: str
    launch: str  # Empty for a pane that the user added to a seat's session.
    label: str = ""  # What its status line says.
    tty: str = ""

    def has_unread_keys(self) -> bool:
        """Keys wait in the terminal for as long as its program is frozen, and all arrive when it thaws."""
        try:
            descriptor = os.open(self.tty, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
            try:
                return any(fcntl.ioctl(descriptor, termios.FIONREAD, bytes(4)))
            finally:
                os.close(descriptor)
        except OSError:
            return False


class Keys(NamedTuple):
    """Something to type, provided that the pane is still as it was seen."""

    pane: Pane
    seen: Screen
    keys: tuple[str, ...] = ()  # Arguments of send-keys.
    paste: Path | None = None


def locate(env: Mapping[str, str]) -> tuple[str, str]:
    """The program, and the socket that RIG_TMUX_SOCKET names or else plain `tmux` would reach."""
    program = shutil.which("tmux", path=env.get("PATH"))
    if not program:
        raise TmuxError("tmux is not on the PATH. Install it (sudo apt-get install tmux, or brew install tmux).")
    name = env.get("RIG_TMUX_SOCKET") or env.get("TMUX", "").split(",")[0] or "default"
    chosen = env.get("TMUX_TMPDIR", "")
    folder = Path(chosen if os.path.isdir(chosen) else "/tmp").resolve() / f"tmux-{os.getuid()}"
    socket = os.path.abspath(name) if "/" in name else str(folder / name)
    if len(os.fsencode(socket)) > MAX_SOCKET_PATH:
        raise TmuxError(f"The tmux socket's path is too long: {socket}. Set RIG_TMUX_SOCKET to a shorter one.")
    return os.path.abspath(program), socket


def usable(machine: Machine, home: Home) -> Machine:
    """Replace a program that has moved, or a socket whose folder only exists while the user is logged in."""
    if not os.access(machine.tmux, os.X_OK) and (found := shutil.which("tmux", path=machine.env.get("PATH"))):
        machine = machine._replace(tmux=os.path.abspath(found))
    folder = Path(machine.socket).parent
    if folder.is_dir():
        return machine
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError:
        server = tmux_server.Server.load(home.tmux_server)
        own = str(home.root / "tmux")
        if not (server and server.is_running()) and len(os.fsencode(own)) <= MAX_SOCKET_PATH:
            return machine._replace(socket=own)
    return machine


def _line(*words: str) -> str:
    """One command for tmux's own parser, which reads single quotes as a shell does."""
    return " ".join("'" + word.replace("'", "'\"'\"'") + "'" for word in words)


def _unexpanded(text: str) -> str:
    return text.replace("#", "##")


class Tmux:
    def __init__(self, program: str, socket: str, home: Home) -> None:
        self.record = home.tmux_server
        self.program, self.socket = tmux_server.reach(self.record, program, socket)
        self.owner = hashlib.sha256(os.fsencode(home.root)).hexdigest()[:16]  # tmux would mangle some paths.
        self.prefix = [self.program, "-u", "-S", self.socket]  # Without -u, a bare locale mangles the output.

    def run(self, *words: str, script: str = "") -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                [*self.prefix, *words],
                input=script,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=TIMEOUT,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise TmuxError(f"tmux did not answer: {error}") from error

    def _batch(self, lines: Sequence[str]) -> str:
        """Any number of commands in one call: they go on standard input, as a command line holds only 16 KB."""
        return self.run("source-file", "-", script="\n".join(lines) + "\n").stdout if lines else ""

    def panes(self, seat: str = "") -> list[Pane]:
        """Every pane in our sessions, or in one seat's. No server means no panes; any other failure is not knowing."""
        done = self.run("list-panes", "-a", "-F", LISTING, *(["-f", f"#{{==:#{{@rig_seat}},{seat}}}"] if seat else []))
        if done.returncode and not any(phrase in done.stderr for phrase in (*NO_SERVER, "no current target")):
            raise TmuxError(f"tmux did not answer: {done.stderr.strip()}")
        found = []
        for fields in (row.split("\t") for row in done.stdout.split("\n") if row.count("\t") == LISTING.count("\t")):
            pane, server, pid, dead, status, mode, attached, touched, output, owner, *tags = fields
            if owner == self.owner:
                flags = (dead == "1", status, mode != "0", attached != "0")
                found.append(Pane(pane, int(server), int(pid), *flags, int(touched), int(output), *tags))
        return found

    def screens(self, panes: Sequence[Pane]) -> dict[str, Screen]:
        """By launch id. A pane that has just vanished is left out."""
        mark = os.urandom(8).hex()
        header = f"{mark}#{{@rig_launch}} #{{cursor_x}} #{{cursor_y}} #{{pane_title}}"
        commands = [
            _line("display", "-p", "-t", pane.id, header) + " ; " + _line("capture-pane", "-pe", "-t", pane.id)
            for pane in panes
        ]
        found = {}
        for block in self._batch(commands).split(mark)[1:]:
            first, *lines = block.removesuffix("\n").split("\n")
            launch, x, y, title = first.split(" ", 3)
            if launch and lines:
                found[launch] = screen.parse(lines, int(x), int(y), title)
        return found

    def history(self, pane: Pane, lines: int = 0) -> str:
        text = self.run("capture-pane", "-pJ", "-S", str(-lines), "-t", pane.id).stdout
        return "\n".join(row.rstrip(" ") for row in text.split("\n"))

    def type(self, batch: Sequence[Keys]) -> set[str]:
        """Returns the launches whose pane refused the keys.

        The test runs inside tmux, with no gap before the keys: pasting into a dead pane kills a 3.3 server, and a
        cursor that has moved means that a human or a dialog got there first.
        """
        commands = []
        for pane, seen, keys, paste in batch:
            target = ("-t", pane.id)
            unchanged = (
                f"#{{==:#{{@rig_launch}} #{{pane_dead}} #{{cursor_x}} #{{cursor_y}},{pane.launch} 0 {seen.x} {seen.y}}}"
            )
            steps = [_line("copy-mode", "-q", *target)]  # In copy mode a paste loses its brackets and Enter is eaten.
            if paste:
                commands.append(_line("load-buffer", "-b", pane.launch, _unexpanded(str(paste))))
                steps.append(_line("paste-buffer", "-p", "-b", pane.launch, *target))
            if keys:
                steps.append(_line("send-keys", *target, *keys))
            commands.append(_line("if", "-F", *target, unchanged, " ; ".join(steps), f"display -p {pane.launch}"))
            if paste:
                commands.append(_line("delete-buffer", "-b", pane.launch))
        return set(self._batch(commands).split())

    def command(self, *words: str) -> list[str]:
        import libtmux

        done = libtmux.Server(socket_path=self.socket, tmux_bin=self.program).cmd("-u", *words)
        if done.returncode:
            raise TmuxError(f"tmux failed: {' '.join(done.stderr)}")
        return done.stdout

    def start(self, seat: str, launch: str, script: Path, scribe: Path) -> int:
        """Run a script as the pane's own process, in the seat's session if it still has one. Returns its pid.

        The `scribe` is a script that is given all that the pane prints.
        """
        own = self.panes(seat)
        # The server's environment belongs to whoever started it. Only what describes the pane is kept.
        keep = 'TERM="$TERM" TMUX="$TMUX" TMUX_PANE="$TMUX_PANE"'
        run = ("-c", "/", "/bin/sh", "-c", f'exec /usr/bin/env -i {keep} /bin/sh "$0"', str(script))
        create: tuple[str, ...]
        previous = next((pane for pane in own if pane.launch), None)
        if previous:
            target = previous.id
            create = ("respawn-pane", "-k", "-t", previous.id, *run)
        elif own:
            target = f"={seat}:"
            create = ("new-window", "-t", f"={seat}:", *run)
        else:
            target = f"={seat}:"
            create = ("new-session", "-d", "-s", seat, *SIZE, *run)
        # One call, so that nothing the agent prints is missed and an instant exit still leaves a tagged pane.
        words = list(create)
        for name, *arguments in (
            ("set-option", "@rig_owner", self.owner),
            ("set-option", "@rig_seat", seat),
            ("set-option", "destroy-unattached", "off"),
            ("set-option", "status-left", " #S "),
            ("set-option", "status-left-length", "100"),
            ("set-option", "status-right", " #{@rig_status} "),
            ("set-option", "status-right-length", "100"),
            ("set-option", "-p", "@rig_launch", launch),
            ("set-option", "-p", "remain-on-exit", "on"),
            ("select-pane", "-T", seat),
            ("pipe-pane", _pipe_to(scribe)),
            ("display", "-p", "#{pid} #{pane_pid}"),
        ):
            words += [";", name, "-t", target, *arguments]
        Path(self.socket).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        for tries_left in range(10, -1, -1):
            try:
                server, pid = map(int, self.command(*words)[-1].split())
            except TmuxError as error:
                if "duplicate session" in str(error):
                    advice = f"Rename or end it, then: rig launch {seat}"
                    raise TmuxError(f"tmux already has a session named {seat} that is not ours. {advice}") from None
                if not tries_left or not any(phrase in str(error) for phrase in NO_SERVER):
                    raise
                time.sleep(0.1)  # A server on its way out still answers the socket.
            else:
                self.remember(server)
                return pid
        raise AssertionError("unreachable")

    def remember(self, server: int) -> None:
        """So that it can be asked for a new socket, if its own is deleted."""
        tmux_server.remember(self.record, server, self.program, self.socket)

    def pipe(self, pane: Pane, scribe: Path) -> None:
        """Reopen a pane's transcript, after the file was moved."""
        ours = f"#{{==:#{{@rig_launch}} #{{pane_dead}},{pane.launch} 0}}"
        self._batch([_line("if", "-F", "-t", pane.id, ours, _line("pipe-pane", "-t", pane.id, _pipe_to(scribe)))])

    def label(self, texts: Mapping[Pane, str]) -> None:
        """For the status lines of the panes' sessions."""
        ours = "#{{==:#{{@rig_launch}},{}}}".format
        commands = [
            _line("if", "-F", "-t", pane.id, ours(pane.launch), _line("set-option", "-t", pane.id, "@rig_status", text))
            for pane, text in texts.items()
        ]
        self._batch(commands)

    def close(self, pane: Pane) -> None:
        """Its session ends with it, unless the user has opened more panes there."""
        try:
            self.command(
                "if", "-F", "-t", pane.id, f"#{{==:#{{@rig_launch}},{pane.launch}}}", f"kill-pane -t {pane.id}"
            )
        except TmuxError:
            if any(other.launch == pane.launch for other in self.panes()):
                raise

    def attach_command(self, seat: str, inside: str | None) -> list[str]:
        verb = "switch-client" if (inside or "").split(",")[0] == self.socket else "attach-session"
        return [*self.prefix, verb, "-t", f"={seat}"]


def _pipe_to(scribe: Path) -> str:
    return _unexpanded(f"exec /bin/sh {shlex.quote(str(scribe))}").replace("%", "%%")
