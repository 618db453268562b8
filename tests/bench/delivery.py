"""The time from a command until an agent has its prompt, against doing the same by hand in tmux."""

import shlex
import statistics
import sys
import time

from supervisor.runtimes.claude import Claude
from supervisor.runtimes.custom import Custom
from tests.bench.crew import Crew
from tests.support.world import BUILDER, REVIEWER, RIG, until

ROUNDS = 15
SEATS = 100
DELAYS = (
    Claude.paste_delay,
    Custom.paste_delay,
)  # The shortest of any agent CLI's, and that of a team file's own runtime.
# Both stay in their turns for a moment, as an agent does that has yet to say that it has finished.
# The build takes a little time, as any does.
BUILD = """sleep 2; echo $$ >>change; git add change; git commit -qm Change
date +%s.%N >"$HOME/began"; rig done --summary Built; sleep 0.6""".replace("\n", "; ")
ROW = f"run: case $RIG_SEAT in *builder*) {BUILD};; *) sleep 0.2; rig approve --summary Read;; esac >/dev/null"
BY_HAND = """
{first}
{tmux} set-buffer hello \\; paste-buffer -p -t ={one}:
for seat in {others}; do {tmux} paste-buffer -p -t =$seat:; done
sleep {settle}
for seat in {one} {others}; do {tmux} send-keys -t =$seat: Enter; done
"""


def by_hand(crew, seats, settle, first=""):
    """A script that pastes to all, settles once and submits to all."""
    tmux = shlex.join(["tmux", "-S", str(crew.world.root / "tmux")])
    return BY_HAND.format(first=first, tmux=tmux, one=seats[0], others=" ".join(seats[1:]), settle=settle)


def timed(crew, words, prompts=1):
    """Seconds until the last prompt was submitted, and until the command ended."""
    crew.rests()
    began = time.time()
    crew.call(*words)
    ended = time.time()
    return crew.heard(prompts) - began, ended - began


def compared(label, rounds, target):
    ours, theirs = (statistics.median(times) * 1000 for times in zip(*rounds, strict=True))
    return label, ours / theirs, target, f"{ours:.0f} ms against {theirs:.0f} ms"


def send():
    for settle in DELAYS:
        with Crew(settle) as crew:
            builder, _ = crew.up(BUILDER, REVIEWER)
            raw = by_hand(crew, [builder], settle, f"{sys.executable} -c pass")
            both = ([RIG, "send", builder, "hello"], ["sh", "-ec", raw])
            rounds = [[timed(crew, words)[0] for words in both] for _ in range(ROUNDS)]
        yield compared(f"rig send / by hand, settling {settle * 1000:.0f} ms", rounds, 2)


def hand_off(crew):
    number = crew.world.create("A change", "--body", ROW)
    crew.heard()
    briefed = crew.heard()
    until(lambda: crew.store.rows.get(number).finished)
    return briefed - float((crew.world.home / "began").read_text())


def done():
    for settle in DELAYS:
        with Crew(settle) as crew:
            _, reviewer = crew.up(BUILDER, REVIEWER)
            spare = crew.world.root / "spare"
            crew.world.git("worktree", "add", "--detach", spare)
            first = f"{sys.executable} -c pass; git -C {spare} checkout -q --detach main"
            raw = ["sh", "-ec", by_hand(crew, [reviewer], settle, first)]
            rounds = []
            for _ in range(ROUNDS):
                ours = hand_off(crew)
                time.sleep(0.5)  # The seats follow the trunk, which must not slow the baseline.
                rounds.append((ours, timed(crew, raw)[0]))
        yield compared(f"rig done / by hand, settling {settle * 1000:.0f} ms", rounds, 2.5)


def send_all():
    with Crew(settle := DELAYS[0]) as crew:
        raw = ["sh", "-ec", by_hand(crew, crew.up(BUILDER | {"count": SEATS}), settle)]
        rounds = []
        for _ in range(5):
            ours = timed(crew, [RIG, "send", "--all", "--wait", "hello"], SEATS)[1]
            crew.rests()
            time.sleep(4)  # It looks over each worktree after the turn.
            with crew.world.supervisor_stilled():
                rounds.append((ours, timed(crew, raw, SEATS)[0]))
    yield compared(f"rig send --all, {SEATS} receipts / a script", rounds, 1.5)
