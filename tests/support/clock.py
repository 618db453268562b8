"""The supervisor, on a clock that a test can move.

usage: clock.py FILE. FILE holds two numbers: how far the clock is to be ahead, and by how much to move it before each
sweep until it is. Once it has got there and swept a few times, FILE.reached is made.
"""

import sys
import time
from pathlib import Path

from supervisor.host import wakeup
from supervisor.host.home import Home
from supervisor.loop import process

real_time = time.time
real_wait = wakeup.Listener.wait
orders = Path(sys.argv[1])
ahead = sweeps = 0


def wait(listener, seconds):
    global ahead, sweeps
    target, step = map(float, orders.read_text().split())
    if ahead == target:
        sweeps += 1
        if sweeps == 10:
            orders.with_suffix(".reached").touch()
        return real_wait(listener, 0.1)
    ahead = ahead + max(-step, min(step, target - ahead))
    sweeps = 0
    return real_wait(listener, 0)


time.time = lambda: real_time() + ahead
wakeup.Listener.wait = wait
process.run(Home.find())
