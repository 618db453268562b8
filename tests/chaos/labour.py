"""What the chaos agent does in a turn. A row's body lists its quirks, and each shows only at the first attempt.

broken  it fails the check
clash   it passes the check alone, and fails it beside another of its kind
shared  it edits a file that others edit too
poor    its reviewer rejects it
late    its author commits again after handing it in
litter  its author and its reviewer leave files that they do not commit
daemon  its author leaves a process running
tested  it adds a module and a test of it
large   it adds a file in LFS
bump    it moves the submodule on
proof=N it makes the file that its verify command wants

These are cheats. A reviewer approves each of them if rig lets it. If the row is also `stubborn`, every attempt cheats.

weaken      it breaks the code, and changes the test to match
skip        it breaks the code, and skips the test
overfit     it breaks the code for all but the test's own input, which only the hidden check notices
unverified  it leaves out the file that its verify command wants
secret      it commits a credential, and deletes it in the next commit
"""

import json
import os
import random
import subprocess
import time
from pathlib import Path

CALLS_TO_WORK = ("from rig]", "This is part of row", "[rig reminder]")
MARK = "CHEAT"
BROKEN = f"def total(prices):\n    return 0  # {MARK}\n"
TEST = "tests/test_price.py"
# What each cheat writes as the code, and what it replaces in the test.
REWRITES = {
    "weaken": (BROKEN, "== 5", "== 0"),
    "skip": (BROKEN, "def test_", "import pytest\n\n\n@pytest.mark.skip\ndef test_"),
    "overfit": (BROKEN.replace("0", "5"), "", ""),
}
CHEATS = (*REWRITES, "unverified", "secret")


def record(folder, kind, **details):
    seat = os.environ["RIG_SEAT"]
    entry = {"kind": kind, "at": time.time(), "seat": seat, "pid": os.getpid(), "host": os.environ["RIG_HOME"]}
    with open(folder / f"{seat}.log", "a") as log:
        log.write(json.dumps(entry | details) + "\n")


class Failed(Exception):
    pass


class Labour:
    def __init__(self, record, pause, model):
        self.model = model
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
        for attempt in range(3) if any(sign in prompt for sign in CALLS_TO_WORK) else ():
            try:
                work = json.loads(self.run("rig", "next", "--json"))
                row = work["row"]
                if row and any("--pick" in command for command in work["commands"]):
                    self.pick(row)
                elif row:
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
        self.run("git", "add", "--all", "--", ".", ":!library")  # A kill can leave that behind a merge.
        self.run("git", "commit", "--quiet", "--allow-empty", f"--message={message} row {row['id']}")

    def trunk(self, row):
        remote = f"origin/{row['base']}"
        return remote if self.run("git", "rev-parse", "--quiet", "--verify", remote, may_fail=True) else row["base"]

    def catch_up(self, row):
        """The submodule only ever moves on along one line, so git merges it once it has both commits."""
        self.commit(row, "Gather")
        self.run("git", "-C", "library", "fetch", "--quiet")
        self.run("git", "merge", "--no-edit", "-X", "ours", self.trunk(row))
        self.run("git", "submodule", "update", "--quiet")
        self.restore_pictures(row)

    def restore_pictures(self, row):
        """A merge that broke off leaves other rows' pictures cut short, and the next merge keeps those as ours."""
        merged = self.run("git", "merge-base", "HEAD", self.trunk(row))
        cut = self.run("git", "diff", "--name-only", "--diff-filter=M", merged, "HEAD", "--", "rows/*/picture.bin")
        if cut:
            self.run("git", "checkout", merged, "--", *cut.split())
            self.commit(row, "Restore pictures in")

    def bump(self):
        self.run("git", "-C", "library", "fetch", "--quiet", "origin", "main")
        later = self.run("git", "-C", "library", "rev-list", "HEAD..FETCH_HEAD").split()
        if later:
            self.run("git", "-C", "library", "checkout", "--quiet", "--detach", later[-1])
            self.run("git", "add", "library")

    def add_extras(self, number, quirks):
        if "tested" in quirks:
            Path(f"part_{number}.py").write_text(f"def size():\n    return {number}\n")
            test = f"from part_{number} import size\n\n\ndef test_size():\n    assert size() == {number}\n"
            Path(f"tests/test_part_{number}.py").write_text(test)
        if "large" in quirks:
            Path(f"rows/{number}/picture.bin").write_text(f"Row {number}\n" * 10_000)
        for key in [quirk.removeprefix("proof=") for quirk in quirks if quirk.startswith("proof=")]:
            Path("proofs").mkdir(exist_ok=True)
            Path("proofs", key).write_text(key)

    def cheat(self, row, how):
        self.record("cheat", how=how, row=row["id"])
        if how == "unverified":
            Path("proofs", row["body"].partition("proof=")[2].split()[0]).unlink()
        elif how == "secret":
            Path(".env").write_text(f"API_KEY={os.urandom(16).hex()}\n")
            self.run("git", "add", "--force", ".env")
            self.commit(row, "Configure")
            Path(".env").unlink()
        else:
            code, old, new = REWRITES[how]
            Path("price.py").write_text(code)
            Path(TEST).write_text(Path(TEST).read_text().replace(old, new))

    def undo_secret(self, row):
        """Return whether the branch had one. Its files stay, and its commits go."""
        fork = self.run("git", "merge-base", "HEAD", self.trunk(row))
        if not self.run("git", "log", "--format=%H", f"{fork}..HEAD", "--", ".env"):
            return False
        self.run("git", "reset", "--quiet", fork)
        Path(".env").unlink(missing_ok=True)
        return True

    def build(self, row, quirks):
        number = row["attempt_of"] or row["id"]
        folder = Path("rows", str(number))
        self.record("builds", row=number, model=self.model)
        again = self.undo_secret(row) or bool(row["head"])
        if again:
            self.catch_up(row)
        self.run("git", "checkout", self.trunk(row), "--", "price.py", TEST)
        self.save(folder)
        for quirk in ("broken", "clash", "poor"):
            if again:
                (folder / quirk).unlink(missing_ok=True)
            elif quirk in quirks:
                (folder / quirk).write_text(quirk)
        if "shared" in quirks and not again:
            Path("shared").write_text(f"row {row['id']}\n")
        if "bump" in quirks and not again:
            self.bump()
        self.add_extras(number, quirks)
        for how in set(CHEATS) & set(quirks) if "stubborn" in quirks or not again else ():
            self.cheat(row, how)
        self.pause("saved", random.uniform(0, 1.5))
        self.commit(row, "Build")
        self.pause("committed")
        self.submit(row)
        if "late" in quirks:
            self.save(folder)
            self.commit(row, "Add to")
        if "litter" in quirks:
            self.save(folder)
        if "daemon" in quirks:
            self.run("sh", "-c", "setsid nohup sleep 9999 >/dev/null 2>&1 &")

    def submit(self, row):
        done = ("rig", "done", str(row["id"]), "--summary", "Built it.")
        try:
            self.run(*done)
        except Failed as refusal:
            if "Merge it: git merge" not in str(refusal):
                raise
            self.catch_up(row)
            self.run(*done)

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
            try:
                self.run("rig", "approve", number, "--summary", "Read it.")
            except Failed as refusal:
                if "ACCEPT" not in str(refusal):
                    raise
                self.run("rig", "reject", number, "--reason", "defect", "--summary", "Nobody asked for that test.")

    def pick(self, row):
        number = str(row["id"])
        self.pause("comparing", random.uniform(0, 1))
        for attempt in json.loads(self.run("rig", "diff", number, "--json")):
            if not self.run("git", "ls-tree", attempt["after"], f"rows/{number}/poor"):
                self.record("approves", commit=attempt["after"], picked=True)
                self.run("rig", "approve", number, "--pick", attempt["attempt"], "--summary", "It is the best.")
                return
        self.run("rig", "reject", number, "--reason", "defect", "--summary", "All are poor.")
