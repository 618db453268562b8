"""An agent CLI whose strings a test pulls. It records what it is given, and misbehaves on request.

In FOLDER/$RIG_SEAT it appends to `heard` (JSON lines) and obeys `acts` (JSON), which it rereads all the time:
  banner   a line above the box, such as a spinner or a dialog; {n} counts up. Keys typed under it are recorded as stray
  prompt   what its box starts with, in place of the usual
  shows    a line to print as part of each answer
  only     the id of the one process that is to obey
  print    a line to print once
  die      a message to exit with; die_resuming does so only for a resumed conversation
  mute     call no hooks
  hang     never report the end of a turn, unless it is interrupted and `heeds` Esc
  freeze   read no keys and draw nothing, if it is the process of that id
  forget   start a new conversation when asked to resume one
  answers  what to answer a prompt with, by a pattern that it matches
  starts   a script to run for each prompt; the words that it prints are recorded as `started`
  helper   start, for each prompt, a process that it talks to as to an MCP server
  swallow  how many presses of Enter to ignore after each paste
usage: puppet.py FOLDER [CONVERSATION]
"""

import json
import os
import re
import select
import subprocess
import sys
import time
import tty
from pathlib import Path

folder = Path(sys.argv[1], os.environ["RIG_SEAT"])
resumed = sys.argv[2] if len(sys.argv) > 2 else None
helpers = []


def acts():
    try:
        given = json.loads((folder / "acts").read_text())
    except FileNotFoundError:
        return {}
    return given if given.get("only") in (None, os.getpid()) else {}


conversation = resumed if resumed and not acts().get("forget") else os.urandom(4).hex()


def record(**entry):
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "heard").open("a") as heard:
        heard.write(json.dumps(entry) + "\n")


def hook(*words, text=""):
    if not acts().get("mute"):
        subprocess.run(["rig", "hook", *words, "--conversation", conversation], input=text.encode(), check=False)


def draw(above, banner, box):
    shown = re.sub(r"[\x00-\x1f]", " ", box[-70:])
    os.write(1, f"\r\x1b[1A\x1b[0J{above}{banner}\r\n{acts().get('prompt', 'ask:')} {shown}".encode())


def submit(text):
    if text == "bye":
        record(quit=True)
        sys.exit()
    draw(f"heard {len(text)} characters\r\n", "", "")  # First, or a slow hook would look like a lost Enter.
    hangs = acts().get("hang")  # Before the receipt, after which a test may give it other acts.
    record(prompt=text, reporting=True)
    hook("working", "--prompt-file", "-", text=text)
    if acts().get("helper"):
        helpers.append(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
        record(helper=helpers[-1].pid)
    script = acts().get("starts")
    if script:
        record(started=subprocess.check_output(["sh", "-c", script], text=True).split())
    record(reporting=False)
    line = acts().get("shows")
    if line:
        draw(f"{line}\r\n", "", "")
    if not hangs:
        answer = next((said for cue, said in acts().get("answers", {}).items() if re.search(cue, text)), None)
        hook("idle", *["--answer-file", "-"] * (answer is not None), text=answer or "")


def main():
    record(start={"pid": os.getpid(), "env": dict(os.environ), "resumed": resumed, "conversation": conversation})
    record(reporting=False)
    tty.setraw(0)
    if resumed and not acts().get("die_resuming"):
        hook("idle")
    os.write(1, b"\x1b[?2004h\r\n")
    box = ""
    unread = b""
    deaf = 0
    printed = None
    frame = None
    while True:
        now = acts()
        message = now.get("die") or (resumed and now.get("die_resuming"))
        if message:
            sys.exit(f"\r\n{message}")
        if now.get("freeze") == os.getpid():
            record(frozen=True)
            while acts().get("freeze"):
                time.sleep(0.03)
        banner = now.get("banner", "").format(n=int(time.time() * 10))
        if frame != (frame := (now.get("print"), banner, box, now.get("prompt"))):
            draw(f"{frame[0]}\r\n" if frame[0] not in (None, printed) else "", banner, box)
            printed = frame[0]
        if not select.select([0], [], [], 0.03)[0]:
            continue
        unread += os.read(0, 1 << 16) or sys.exit()
        if banner and not now.get("listens"):
            record(stray=unread.decode(errors="replace"))
            unread = b""
        while unread:
            if unread.startswith(b"\x1b[200~"):
                pasted, ended, rest = unread[6:].partition(b"\x1b[201~")
                if not ended:
                    break
                box = box + pasted.decode().replace("\r", "\n")
                unread = rest
                deaf = now.get("swallow", 0)
                continue
            key = chr(unread[0])
            unread = unread[1:]
            if key == "\r" and deaf:
                deaf -= 1
            elif key == "\r" and box:
                submit(box)
                box = ""
            elif key == "\x15":
                box = ""
            elif key == "\x1b":
                record(escape=True)
                if now.get("heeds"):
                    hook("idle")
            elif key.isprintable():
                box += key


main()
