"""The agent CLI of a chaos run: an input box, dialogs and hangs. Its work is in labour.py.

It writes down all that it sees and does in FOLDER/$RIG_SEAT.log, and takes orders from the FIFO beside that.
Keys can be on their way while it draws a dialog or a draft, which no sender could help. So after drawing one it asks
tmux where the cursor is, and only what comes after the answer counts as typed into it.
usage: agent.py FOLDER MODEL [CONVERSATION]
"""

import codecs
import json
import os
import queue
import re
import select
import subprocess
import sys
import threading
import time
import tty
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))
from labour import Labour, record

KEY = re.compile(r"\x1b\[200~.*?\x1b\[201~|\x1b\[\d+;\d+R|\x1b(?!\[)|[^\x1b]", re.S)
HUMAN = "[α-ω]"
RUB_OUT = "Ω"  # Only the human types Greek.


class Interrupted(Exception):
    pass


class Agent:
    def __init__(self, folder, model, conversation):
        self.model = model
        self.path = folder / os.environ["RIG_SEAT"]
        self.conversation = conversation
        self.prompts = queue.Queue()
        self.drawing = threading.Lock()
        self.box = ""
        self.frame = None
        self.working = self.interrupted = False
        self.dialog_until = self.frozen_until = 0
        self.hang = None
        self.asked = []
        self.showing = set()  # What tmux has yet to confirm, and what it has.

    def record(self, kind, **details):
        record(self.path.parent, kind, **details)

    def hook(self, *words, text=""):
        command = ["rig", "hook", *words, "--conversation", self.conversation]
        return subprocess.run(command, input=text.encode(), capture_output=True, check=False).returncode == 0

    def draw(self, above=""):
        with self.drawing:
            banner = f"thinking for {int(time.time()) % 1000}s" * self.working
            # As in a box that wraps, the cursor moves with every key.
            line = "ask: " + re.sub(r"[\x00-\x1f]", " ", self.box[-(30 + len(self.box) % 40) :])
            if self.dialog_until:
                banner = "Proceed? [y/n]"
                line = ">"
            if above or self.frame != (banner, line):
                self.frame = banner, line
                os.write(1, f"\r\x1b[1A\x1b[0J{above}{banner}\r\n{line}".encode())
            up = {name for name, there in (("dialog", self.dialog_until), ("draft", self.has_draft())) if there}
            self.showing &= up
            self.asked = [names & up for names in self.asked]
            new = up - self.showing.union(*self.asked)
            if new:
                self.asked.append(new)
                os.write(1, b"\x1b[6n")

    def has_draft(self):
        return re.search(HUMAN, self.box) is not None

    def press(self, key):
        if re.fullmatch(r"\x1b\[\d+;\d+R", key):
            with self.drawing:
                confirmed = self.asked.pop(0) if self.asked else set()
                self.showing |= confirmed
            for name in confirmed:
                self.record(name)
        elif key == RUB_OUT:
            self.box = re.sub(HUMAN, "", self.box)
        elif re.fullmatch(HUMAN, key):
            self.box += key * (not self.dialog_until)
        elif "dialog" in self.showing or ("draft" in self.showing and key != "\x1b"):
            self.record("stray", into=min(self.showing), text=key)
        elif key.startswith("\x1b[200~"):
            # A brief may quote what a pane showed, and so a draft.
            self.box += re.sub(HUMAN, "?", key[6:-6].replace("\r", "\n"))
        elif key == "\r" and self.box == "bye":
            os._exit(0)
        elif key == "\r" and self.box:
            self.prompts.put(self.box)
            self.box = ""
        elif key == "\x15":
            self.box = ""
        elif key == "\x1b":
            self.interrupted = self.working and self.hang != "deaf"
        elif key.isprintable():
            self.box += key

    def obey(self, order):
        if order["do"] == "dialog":
            self.dialog_until = time.time() + order["seconds"]
        elif order["do"] == "freeze":
            self.record("hang", how="freeze")
            self.frozen_until = time.time() + order["seconds"]
            time.sleep(order["seconds"])
        else:
            self.hang = order["do"]

    def pause(self, doing, seconds=0):
        """Between the steps of a turn, where a dialog or a hang holds it up."""
        until = time.time() + seconds
        if self.hang:
            self.record("hang", how=self.hang)
        while (self.hang or self.dialog_until or time.time() < max(until, self.frozen_until)) and not self.interrupted:
            time.sleep(0.05)
        if self.interrupted:
            raise Interrupted
        self.draw(f"{doing}\r\n")

    def take_turns(self):
        while True:
            prompt = self.prompts.get()
            self.working = True
            self.interrupted = False
            self.draw(f"heard {len(prompt)} characters\r\n")
            self.record("prompt", text=prompt)
            if self.hook("working", "--prompt-file", "-", text=prompt):
                self.record("receipt")
            try:
                Labour(self.record, self.pause, self.model).turn(prompt)
            except Interrupted:
                self.hang = None
            self.hook("idle")
            self.working = False
            self.draw()

    def run(self, resumed):
        tty.setraw(0)
        orders = os.open(f"{self.path}.orders", os.O_RDWR)
        self.record("start")
        if resumed:
            self.hook("idle")
        os.write(1, b"\x1b[?2004h\r\n")
        threading.Thread(target=self.take_turns, daemon=True).start()
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        unread = ""
        while True:
            self.dialog_until *= time.time() < self.dialog_until
            self.draw()
            ready = select.select([0, orders], [], [], 0.25 if self.dialog_until else 1)[0]
            for line in os.read(orders, 1 << 16).splitlines() if orders in ready else ():
                self.obey(json.loads(line))
            unread += decoder.decode(os.read(0, 1 << 16) or os._exit(1)) if 0 in ready else ""
            while found := KEY.match(unread):
                self.press(found[0])
                unread = unread[found.end() :]


def crash(failure):
    """Or a mistake of its own would pass for a hang."""
    agent.record("crash", error=repr(failure.exc_value))
    os._exit(1)


threading.excepthook = crash
agent = Agent(Path(sys.argv[1]), sys.argv[2], sys.argv[3] if len(sys.argv) > 3 else os.urandom(4).hex())
agent.run(resumed=len(sys.argv) > 3)
