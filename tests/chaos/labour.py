"""What the chaos agent does in a turn. A row's body lists its quirks, and each shows only at the first attempt.

broken  it fails the check
clash   it passes the check alone, and fails it beside another of its kind
shared  it edits a file that others edit too
poor    its reviewer rejects it
late    its author commits again after handing it in
litter  its author and its reviewer leave files that they do not commit
daemon  its author leaves a process running
"""

import json
import os
import random
import subprocess
from pathlib import Path


class Failed(Exception):
    pass


class Labour:
    def __init__(self, record, pause):
        self.record = record
        self.pause = pause

    def run(self, *words, may_fail=False):
        done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
        if done.returncode and not may_fail:
            raise Failed(f"{' '.join(words[:2])}: {done.stderr or done.stdout}")
        return done.stdout.strip()

    def turn(self, prompt):
        """Like a model, it tries again once or twice, and then ends its turn with the work undone."""
        self.pause("reading")
        for attempt in range(3) if "from rig]" in prompt or "This is part of row" in prompt else ():
            try:
                row = json.loads(self.run("rig", "next", "--json"))["row"]
                if row:
                    (self.review if row["stage_kind"] == "review" else self.build)(row, row["body"].split())
                return
            except (Failed, OSError) as error:
                if "End your turn now" in str(error):
                    return
                self.record("trouble", error=str(error)[:400])
                self.pause("that failed", attempt + 1)
                self.clear_lock(str(error))

    def clear_lock(self, error):
        """As git's own message advises."""
        for word in error.split("'"):
            if word.endswith(".lock") and "File exists" in error:
                Path(word).unlink(missing_ok=True)

    def save(self, folder):
        """Always a new file, so that nothing that was saved is overwritten by the agent itself."""
        text = os.urandom(8).hex()
        Path(folder).mkdir(parents=True, exist_ok=True)
        path = Path(folder, f"{text}.txt")
        path.write_text(text)
        self.record("saved", path=str(path), text=text)

    def commit(self, row, message):
        self.run("git", "add", "--all")
        self.run("git", "commit", "--quiet", "--allow-empty", f"--message={message} row {row['id']}")

    def build(self, row, quirks):
        folder = Path("rows", str(row["id"]))
        again = bool(row["head"])
        if again:
            self.commit(row, "Gather")
            self.run("git", "merge", "--no-edit", "-X", "ours", row["base"])
        self.save(folder)
        for quirk in ("broken", "clash", "poor"):
            if again:
                (folder / quirk).unlink(missing_ok=True)
            elif quirk in quirks:
                (folder / quirk).write_text(quirk)
        if "shared" in quirks and not again:
            Path("shared").write_text(f"row {row['id']}\n")
        self.pause("saved", random.uniform(0, 1.5))
        self.commit(row, "Build")
        self.pause("committed")
        self.run("rig", "done", str(row["id"]), "--summary", "Built it.")
        if "late" in quirks:
            self.save(folder)
            self.commit(row, "Add to")
        if "litter" in quirks:
            self.save(folder)
        if "daemon" in quirks:
            self.run("sh", "-c", "setsid nohup sleep 9999 >/dev/null 2>&1 &")

    def review(self, row, quirks):
        commit = self.run("git", "rev-parse", "HEAD")
        number = str(row["id"])
        self.pause("reviewing", random.uniform(0, 1))
        if "litter" in quirks:
            self.save("notes")
        if Path("rows", number, "poor").exists():
            self.run("rig", "reject", number, "--reason", "defect", "--summary", "It is poor.")
        else:
            self.record("approves", commit=commit)
            self.run("rig", "approve", number, "--summary", "Read it.")
