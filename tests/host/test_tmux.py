"""Starting a pane while the tmux server is on its way out."""

import os
import shlex
from unittest import mock

from supervisor.host.home import Home
from supervisor.host.tmux import Tmux


def test_a_start_that_tmux_passes_over_in_silence_is_tried_again(world):
    """A server that has been told to end can leave its client with status 0 and no output."""
    silenced = shlex.quote(str(world.root / "silenced"))
    program = world.root / "ending-tmux"
    program.write_text(
        f'#!/bin/sh\ncase "$*" in *new-session*) mkdir {silenced} 2>/dev/null && exit 0 ;; esac\nexec tmux "$@"\n'
    )
    program.chmod(0o755)
    script = world.root / "wait.sh"
    script.write_text("exec cat >/dev/null\n")
    world.state.mkdir(exist_ok=True)
    with mock.patch.dict(os.environ, world.env, clear=True):
        tmux = Tmux(str(program), str(world.root / "tmux"), Home(world.state))
        pid = tmux.start("dev-builder@shop", "one", script, script)
        assert [pane.pid for pane in tmux.panes()] == [pid]
    assert (world.root / "silenced").exists()
