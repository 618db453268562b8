"""An agent that costs next to nothing, so that what is measured is rig.

It writes the time of each prompt to a FIFO, files its own hooks, and runs what follows `run: ` in a message.
usage: agent.py FIFO
"""

import os
import re
import subprocess
import sys
import time

from supervisor.host import spool
from supervisor.host.home import Home
from supervisor.runtimes.input_box import prompts

seat = os.environ["RIG_SEAT"]
launch = os.environ["RIG_LAUNCH_ID"]
folder = Home.find().spool(seat)
fifo = os.open(sys.argv[1], os.O_RDWR)
for prompt in prompts("bench", seat):
    os.write(fifo, f"{seat} {time.time()}\n".encode())
    if prompt.startswith("[rig message"):  # A baseline's prompt must not set the supervisor going.
        spool.put(folder, launch, "signal", {"state": "working", "prompt": prompt})
        for command in re.findall(r"run: (.*)", prompt):
            subprocess.run(command, shell=True, check=True)
        spool.put(folder, launch, "signal", {"state": "idle"})
