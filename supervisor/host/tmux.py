"""tmux. A pane is ours only if it carries the tags that were put on it at launch, whatever it is called.

Starting, reading and closing one pane go through libtmux: see `tmux_client`. The sweep and the keystrokes do not. They
are one batched call each, where a libtmux call for each pane would take 40% of a core at 100 seats.
"""

import fcntl
import hashlib
import os
import shlex
import shutil
import subprocess
import termios
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from supervisor.host import tmux_server
from supervisor.host.daemon import Machine
from supervisor.host.home import Home
from supervisor.model.errors import RigError
from supervisor.rules import screen
from supervisor.rules.screen import Screen

if TYPE_CHECKING:
    from supervisor.host.tmux_client import Server

SIZE = ("-x", "160", "-y", "50")
TIMEOUT = 10
START_TRIES = 11
MAX_SOCKET_PATH = 100  # macOS has room for 103 bytes, and tmux_server may add two.
SERVER_EXITED = "server exited"
NO_SERVER = ("no server running", "No such file or directory", "Connection refused", SERVER_EXITED)
FIELDS = (
    "pane_id",
    "pid",
    "pane_pid",
    "pane_dead",
    "pane_dead_status",
    "pane_in_mode",
    "session_attached",
    "session_activity",
    "window_activity",
    "@rig_owner",
    "@rig_seat",
    "@rig_launch",
    "@rig_status",
    "pane_tty",
)
LISTING = "\t".join(f"#{{{name}}}" for name in FIELDS)


class TmuxError(RigError):
    pass


class Pane(NamedTuple):
    id: str
    server: int  # The server's process id.
    pid: int
    dead: bool
    status: str  # The exit status, once it is dead. It can be empty for a moment.
    in_mode: bool
    attached: bool
    touched_at: int  # When a human last used its session, in whole seconds.
    output_at: int  # When it last printed, in whole seconds.
    seat: str
    launch: str  # Empty for a pane that the user added to a seat's session.
    label: str = ""  # What its status line says.
    tty: str = ""

    def has_unread_keys(self) -> bool:
        """Say whether keys are waiting in its terminal. They do while its program is frozen, and then all arrive."""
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
    """Find the tmux program, and the socket that RIG_TMUX_SOCKET names or else plain `tmux` would reach."""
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
    if not os.access(machine.tmux, os.X_OK):
        program = shutil.which("tmux", path=machine.env.get("PATH"))
        if program:
            machine = machine._replace(tmux=os.path.abspath(program))
    folder = Path(machine.socket).parent
    if folder.is_dir():
        return machine
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError:
        server = tmux_server.Server.load(home.tmux_server)
        fallback_socket = str(home.root / "tmux")
        if not (server and server.is_running()) and len(os.fsencode(fallback_socket)) <= MAX_SOCKET_PATH:
            return machine._replace(socket=fallback_socket)
    return machine


class Tmux:
    """The tmux server that has the seats of one RIG_HOME."""

    def __init__(self, program: str, socket: str, home: Home) -> None:
        self.record = home.tmux_server
        self.program, self.socket = tmux_server.reach(self.record, program, socket)
        self.owner = hashlib.sha256(os.fsencode(home.root)).hexdigest()[:16]  # tmux would mangle some paths.
        self.prefix = [self.program, "-u", "-S", self.socket]  # Without -u, a bare locale mangles the output.

    # The sweep and the keystrokes.

    def _run(self, *words: str, script: str = "") -> subprocess.CompletedProcess[str]:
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
        """Run any number of commands in one call. They go on standard input, as a command line holds only 16 KB."""
        if not lines:
            return ""
        return self._run("source-file", "-", script="\n".join(lines) + "\n").stdout

    def panes(self, seat: str = "") -> list[Pane]:
        """List every pane in our sessions, or in one seat's. No server means no panes; any other failure raises."""
        only_seat = ["-f", f"#{{==:#{{@rig_seat}},{seat}}}"] if seat else []
        result = self._run("list-panes", "-a", "-F", LISTING, *only_seat)
        if result.returncode and not any(phrase in result.stderr for phrase in (*NO_SERVER, "no current target")):
            raise TmuxError(f"tmux did not answer: {result.stderr.strip()}")
        panes = []
        for line in result.stdout.split("\n"):
            values = line.split("\t")
            fields = dict(zip(FIELDS, values, strict=False))
            if len(values) == len(FIELDS) and fields["@rig_owner"] == self.owner:
                panes.append(_pane_from(fields))
        return panes

    def screens(self, panes: Sequence[Pane]) -> dict[str, Screen]:
        """Capture these panes, by launch id. A pane that has just vanished is left out."""
        separator = os.urandom(8).hex()
        header = f"{separator}#{{@rig_launch}} #{{cursor_x}} #{{cursor_y}} #{{pane_title}}"
        commands = [
            _line("display", "-p", "-t", pane.id, header) + " ; " + _line("capture-pane", "-pe", "-t", pane.id)
            for pane in panes
        ]
        screens = {}
        for block in self._batch(commands).split(separator)[1:]:
            first, *lines = block.removesuffix("\n").split("\n")
            launch, x, y, title = first.split(" ", 3)
            if launch and lines:
                screens[launch] = screen.parse(lines, int(x), int(y), title)
        return screens

    def type(self, batch: Sequence[Keys]) -> set[str]:
        """Type into each pane that is still as it was seen. Return the launches whose pane was not.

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

    def label(self, texts: Mapping[Pane, str]) -> None:
        """Set the status lines of the panes' sessions."""
        commands = []
        for pane, text in texts.items():
            set_status = _line("set-option", "-t", pane.id, "@rig_status", text)
            commands.append(_line("if", "-F", "-t", pane.id, _has_launch(pane), set_status))
        self._batch(commands)

    # One pane at a time, through libtmux.

    @contextmanager
    def _server(self) -> Iterator["Server"]:
        from supervisor.host.tmux_client import Server  # Late, since libtmux would double an everyday command's time.

        try:
            yield Server(self.program, self.socket, TIMEOUT)
        except OSError as error:
            raise TmuxError(f"tmux did not answer: {error}") from error

    def history(self, pane: Pane, lines: int = 0) -> str:
        """Return a pane's screen, after so many lines of its scrollback. It is empty if the pane has vanished."""
        with self._server() as server:
            captured = server.pane(pane.id).capture_pane(start=-lines, join_wrapped=True)
        return "\n".join(line.rstrip(" ") for line in captured)

    def start(self, seat: str, launch: str, script: Path, scribe: Path) -> int:
        """Run a script as the pane's own process, in the seat's session if it still has one. Return its process id.

        The `scribe` is a script that is given all that the pane prints.
        """
        target, command = _make_pane(seat, self.panes(seat), script)
        # One call, so that nothing the agent prints is missed and an instant exit still leaves a tagged pane.
        # `Server.new_session` and `Session.set_option` would be one call each.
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
            command += [";", name, "-t", target, *arguments]
        Path(self.socket).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        server_pid, pane_pid = map(int, self._run_start(seat, command).split())
        self.remember(server_pid)
        return pane_pid

    def _run_start(self, seat: str, command: Sequence[str]) -> str:
        """Run the command that starts a pane, and return the last line that it prints.

        A server that is exiting still answers its socket, and may even report success with nothing done. So the
        command is retried.
        """
        complaint = ""
        for _ in range(START_TRIES):
            with self._server() as server:
                result = server.cmd(*command)
            if not result.returncode and result.stdout:
                return result.stdout[-1]
            complaint = " ".join(result.stderr) if result.returncode else SERVER_EXITED
            if "duplicate session" in complaint:
                advice = f"Rename or end it, then: rig launch {seat}"
                raise TmuxError(f"tmux already has a session named {seat} that is not ours. {advice}")
            if not any(phrase in complaint for phrase in NO_SERVER):
                break
            time.sleep(0.1)
        raise TmuxError(f"tmux failed: {complaint}")

    def remember(self, server: int) -> None:
        """Record the server's process, so that it can be asked for a new socket if its own is deleted."""
        tmux_server.remember(self.record, server, self.program, self.socket)

    def pipe(self, pane: Pane, scribe: Path) -> None:
        """Reopen a pane's transcript, after the file was moved."""
        is_running = f"#{{==:#{{@rig_launch}} #{{pane_dead}},{pane.launch} 0}}"
        reopen = _line("pipe-pane", "-t", pane.id, _pipe_to(scribe))
        with self._server() as server:
            server.pane(pane.id).cmd("if-shell", "-F", is_running, reopen)

    def close(self, pane: Pane) -> None:
        """Kill a pane. Its session ends with it, unless the user has opened more panes there.

        tmux tests the tag as it kills. `Pane.kill` goes by the id alone, which a new server gives to another pane.
        """
        with self._server() as server:
            result = server.pane(pane.id).cmd("if-shell", "-F", _has_launch(pane), f"kill-pane -t {pane.id}")
        if result.returncode and any(other.launch == pane.launch for other in self.panes()):
            raise TmuxError(f"tmux failed: {' '.join(result.stderr)}")

    def attach_command(self, seat: str, inside: str | None) -> list[str]:
        """Return the command that shows a seat's session. `inside` is the caller's TMUX variable."""
        is_same_server = (inside or "").split(",")[0] == self.socket
        return [*self.prefix, "switch-client" if is_same_server else "attach-session", "-t", f"={seat}"]


def _pane_from(fields: Mapping[str, str]) -> Pane:
    return Pane(
        id=fields["pane_id"],
        server=int(fields["pid"]),
        pid=int(fields["pane_pid"]),
        dead=fields["pane_dead"] == "1",
        status=fields["pane_dead_status"],
        in_mode=fields["pane_in_mode"] != "0",
        attached=fields["session_attached"] != "0",
        touched_at=int(fields["session_activity"]),
        output_at=int(fields["window_activity"]),
        seat=fields["@rig_seat"],
        launch=fields["@rig_launch"],
        label=fields["@rig_status"],
        tty=fields["pane_tty"],
    )


def _make_pane(seat: str, existing: Sequence[Pane], script: Path) -> tuple[str, list[str]]:
    """Return the target that will name the seat's pane, and the command that runs the script in it."""
    # The server's environment belongs to whoever started it. Only what describes the pane is kept.
    kept = 'TERM="$TERM" TMUX="$TMUX" TMUX_PANE="$TMUX_PANE"'
    run = ["-c", "/", "/bin/sh", "-c", f'exec /usr/bin/env -i {kept} /bin/sh "$0"', str(script)]
    for pane in existing:
        if pane.launch:
            return pane.id, ["respawn-pane", "-k", "-t", pane.id, *run]
    session = f"={seat}:"
    if existing:
        return session, ["new-window", "-t", session, *run]
    return session, ["new-session", "-d", "-s", seat, *SIZE, *run]


def _has_launch(pane: Pane) -> str:
    """Return a condition for tmux: that the pane with this id still has this launch's tag."""
    return f"#{{==:#{{@rig_launch}},{pane.launch}}}"


def _line(*words: str) -> str:
    """Quote one command for tmux's own parser, which reads single quotes as a shell does."""
    return " ".join("'" + word.replace("'", "'\"'\"'") + "'" for word in words)


def _unexpanded(text: str) -> str:
    return text.replace("#", "##")


def _pipe_to(scribe: Path) -> str:
    return _unexpanded(f"exec /bin/sh {shlex.quote(str(scribe))}").replace("%", "%%")
