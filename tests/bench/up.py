"""`rig up` from nothing until every agent shows its input box, against a shell loop that does the same."""

import shlex
import statistics
import time
from contextlib import closing

from supervisor.runtimes.launching import own_program
from tests.support.world import BUILDER, World

LOOP = """
tmux() {{ command tmux -u -S "$RIG_TMUX_SOCKET" "$@"; }}
for n in $(seq {seats}); do
    git worktree add -q -b seat$n "$HOME/seat$n" main
    tmux new-session -d -s seat$n -x 160 -y 50 -c "$HOME/seat$n" -e RIG_SEAT=seat$n {agent}
done
until [ "$(tmux list-panes -a -F '#{{cursor_x}} #{{cursor_y}}' | grep -cx '10 2')" = {seats} ]; do sleep 0.05; done
"""  # The cursor is there once it has drawn its box.


def timed(start, seats):
    with closing(World()) as world:
        words = start(world, seats)
        began = time.monotonic()
        world.run(*words)
        return time.monotonic() - began


def rig_up(world, seats):
    return [world.rig_program, "up", world.team_file(BUILDER | {"count": seats}), "--runtime", "scripted"]


def shell_loop(_, seats):
    return ["sh", "-ec", LOOP.format(seats=seats, agent=shlex.join(own_program("scripted_agent")))]


def measure():
    for seats, count in ((27, 5), (100, 3)):
        rounds = [[timed(start, seats) for start in (rig_up, shell_loop)] for _ in range(count)]
        ours, theirs = map(statistics.median, zip(*rounds, strict=True))
        yield f"rig up, {seats} seats / a shell loop", ours / theirs, 1.5, f"{ours:.1f} s against {theirs:.1f} s"
