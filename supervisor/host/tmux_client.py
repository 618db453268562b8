"""libtmux's objects, for what is done to one server or pane at a time: starting, reading and closing it.

Only `Server.cmd`, and what goes through it, has our time limit. libtmux's listings, such as `Server.sessions`, have
none. They also read some failures as an empty list, and do not carry our tags. So panes are found by `Tmux.panes`.
"""

import subprocess

import libtmux
from libtmux.common import tmux_cmd


class Server(libtmux.Server):
    """The server at one socket. Its commands raise OSError if tmux cannot be run, and TimeoutError if it hangs."""

    def __init__(self, program: str, socket: str, seconds: float) -> None:
        super().__init__(socket_path=socket, tmux_bin=program)
        self._prefix = [program, "-u", "-S", socket]  # Without -u, a bare locale mangles the output.
        self._seconds = seconds

    def cmd(self, cmd: str, *args: object, target: str | int | None = None) -> tmux_cmd:
        aim = [] if target is None else ["-t", str(target)]
        return _TimedCommand([*self._prefix, cmd, *aim, *map(str, args)], self._seconds)

    def pane(self, pane_id: str) -> libtmux.Pane:
        """Return a pane that `Tmux.panes` has found."""
        return libtmux.Pane(server=self, pane_id=pane_id)


class _TimedCommand(tmux_cmd):
    """A tmux command with a time limit. libtmux's own would wait for ever for a frozen server."""

    def __init__(self, command: list[str], seconds: float) -> None:
        try:
            result = subprocess.run(command, input=b"", capture_output=True, timeout=seconds)
        except subprocess.TimeoutExpired:
            raise TimeoutError(f"no reply in {seconds:g} seconds") from None
        self.cmd = command
        self.returncode = result.returncode
        self.stdout = _lines(result.stdout)
        self.stderr = _lines(result.stderr)


def _lines(output: bytes) -> list[str]:
    text = output.decode(errors="replace").rstrip("\n")
    return text.split("\n") if text else []
