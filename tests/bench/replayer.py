"""Stands in for a CLI that is in a long turn: it draws a recording again at its pace, and keeps its log and its hooks.

usage: replayer.py FOLDER, which has the recording's parts, and `go` once the turn is to begin
"""

import json
import os
import re
import subprocess
import sys
import time
import tty
from itertools import count
from pathlib import Path

from supervisor.host.home import Home
from supervisor.seats.transcript import FILE_BYTES

FRAMES_A_SECOND = 10
MOST_SEATS = 15  # Of one CLI.
CALL_EVERY = 5  # Seconds between two tool calls.

folder = Path(sys.argv[1])
own = Home.find().seat(os.environ["RIG_SEAT"])
log = own / "own/log.jsonl"
turns = (folder / "turns").read_bytes()
lines = (folder / "log").read_bytes().splitlines(keepends=True)
frames = int(float((folder / "seconds").read_text()) * FRAMES_A_SECOND)


def hook(name, argument="", **fields):
    event = {"hook_event_name": name, "session_id": str(os.getpid()), "transcript_path": str(log), **fields}
    subprocess.run(
        ["sh", own / "hook.sh", argument], input=json.dumps(event).encode(), stdout=subprocess.DEVNULL, check=False
    )


def share(whole, frame):
    frame %= frames
    return whole[len(whole) * frame // frames : len(whole) * (frame + 1) // frames]


tty.setraw(0)
hook("SessionStart", source="startup")
os.write(1, (folder / "start").read_bytes().partition(b"\x07")[2])  # Less rig's own heading.
while not (folder / "go").exists():
    time.sleep(0.2)
hook("UserPromptSubmit", prompt="Work")
# As if each seat had been at work for a different time, so that transcripts are archived at their usual rate.
number = int(re.findall(r"\d+", os.environ["RIG_SEAT"])[-1])
with Home.find().transcript(os.environ["RIG_SEAT"]).open("ab") as transcript:
    transcript.write((turns * (1 + FILE_BYTES // len(turns)))[: FILE_BYTES * number // MOST_SEATS])
began = time.monotonic()
with log.open("ab", buffering=0) as written:
    for frame in count(os.getpid() % frames):
        os.write(1, share(turns, frame))
        written.write(b"".join(share(lines, frame)))
        if frame % (CALL_EVERY * FRAMES_A_SECOND) == 0:
            hook(
                "PostToolUse",
                "quiet",
                tool_name="Bash",
                tool_input={"command": f"test {frame}"},
                tool_response="passed",
            )
        began += 1 / FRAMES_A_SECOND
        time.sleep(max(0, began - time.monotonic()))
