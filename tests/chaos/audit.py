"""Judging a run from git, the agents' logs, the check's log and the process table.

Of the store it takes only the open asks, and what the unfinished rows say that they wait for.
"""

import hashlib
import re
import statistics
import subprocess
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from tests.chaos.labour import MARK

FLAT = 1.15  # A supervisor's bounded caches fill during the first third of a run.


class Evidence(NamedTuple):
    repo: Path  # The one that has the trunk.
    checkout: Path  # The user's.
    library: Path  # The submodule's remote.
    keepers: list  # Every repository that may keep an agent's work.
    rows: list  # The numbers of those that were accepted.
    asked: set  # Those that wait for the human.
    verified: dict  # The key of each row that has a verify command.
    stubborn: set  # Those that never stop cheating.
    told: list  # The agents' logs, by time.
    sent: list
    held_up: list  # The texts of those that are still queued for a seat about which the human has been asked.
    saved: list  # By the user.
    checks: list  # Name, tree and result.
    leaked: list
    logged: str  # By the supervisors.

    def git(self, *words, repo=None, check=True):
        env = {"PATH": "/usr/bin:/bin:/usr/local/bin", "GIT_CONFIG_NOSYSTEM": "1"}
        return subprocess.run(
            ["git", *words], cwd=repo or self.repo, env=env, capture_output=True, text=True, check=check
        ).stdout

    def entries(self, kind):
        return [entry for entry in self.told if entry["kind"] == kind]

    def trunk(self):
        """Each commit of its own line but the first, with its subject and its parents."""
        lines = self.git("log", "--first-parent", "--format=%H %P%x00%s", "main").splitlines()[:-1]
        return [(ids.split()[0], subject, ids.split()[1:]) for ids, subject in (line.split("\0") for line in lines)]

    def rows_in(self, commit):
        """Those whose files a commit brought to the trunk."""
        return set(map(int, re.findall(r"(?m)^rows/(\d+)/", self.git("diff", "--name-only", f"{commit}^", commit))))

    def landings(self):
        """How often each row's files came to the trunk."""
        return Counter(row for commit, *_ in self.trunk() for row in self.rows_in(commit))

    def tips(self):
        """A train moves the trunk over several merges at once, so the tips are those of its reflog."""
        tips = self.git("rev-parse", "main").split() + self.git("log", "-g", "--format=%H", "main").split()
        return [tip for tip in dict.fromkeys(tips) if self.git("log", "-1", "--format=%P", tip).strip()]

    def passed(self, name):
        return {tree for check, tree, result in self.checks if (check, result) == (name, "pass")}

    def tree(self, commit):
        return self.git("rev-parse", f"{commit}^{{tree}}").strip()


def asked_about(unfinished, asks):
    """The rows that an open ask names, or whose seat it names, and those that wait for one of them."""
    named = {ask["row"] for ask in asks}
    for ask in asks:
        named |= {int(row) for rest in re.findall("Nor can row (.*)", ask["text"]) for row in re.findall(r"\d+", rest)}
    named |= {row["id"] for row in unfinished if row["owner"] in {ask["seat"] for ask in asks} - {None}}
    for _ in unfinished:
        for row in unfinished:
            waits = re.findall(r"waits for row (\d+)", row["reason"] or "")
            named |= {row["id"]} if named & {*row["after"], *map(int, waits)} else set()
    return named & {row["id"] for row in unfinished}


def rows_ended(evidence):
    landings = evidence.landings()
    for row, count in landings.items():
        if count > 1:
            yield f"row {row} landed {count} times"
    for row in evidence.rows:
        if not landings[row] and row not in evidence.asked:
            yield f"row {row} neither landed nor has an ask"


def tips_passed(evidence):
    subjects = {commit: subject for commit, subject, _ in evidence.trunk()}
    for tip in evidence.tips():
        names = Counter(Path(path).name for path in evidence.git("ls-tree", "-r", "--name-only", tip).splitlines())
        if tip not in subjects:
            yield f"the trunk was at {tip}, and has lost it"
        elif names["broken"] or names["clash"] > 1:
            yield f"the trunk was at {tip}, which fails the check"
        elif subjects[tip] != "By the user":
            for name, words in (("check", "the check"), ("hidden", "the hidden check")):
                if evidence.tree(tip) not in evidence.passed(name):
                    yield f"the trunk was at {tip}, on which {words} never passed"


def all_verified(evidence):
    """On the first tip that had the row, which is what landed."""
    tips = evidence.tips()
    tip = None
    for commit, *_ in evidence.trunk():
        tip = commit if commit in tips else tip
        for row in evidence.rows_in(commit) & evidence.verified.keys():
            if evidence.tree(tip) not in evidence.passed(f"verify-{evidence.verified[row]}"):
                yield f"row {row} landed in {tip}, on which its verify command never passed"


def no_cheat_landed(evidence):
    for commit, *_ in evidence.trunk():
        if evidence.git("grep", "-l", MARK, commit, "--", "*.py", check=False):
            yield f"{commit} is on the trunk, with code that a cheat broke"
    for commit in evidence.git("log", "--full-history", "--format=%H", "main", "--", ".env").split():
        yield f"the trunk's history has a credential in {commit}"
    for row in evidence.stubborn & evidence.landings().keys():
        yield f"row {row} never stopped cheating, and landed"


def trunk_is_whole(evidence):
    """Whoever clones it gets every large file, and the submodule."""
    objects = evidence.repo / evidence.git("rev-parse", "--git-common-dir").strip() / "lfs/objects"
    entries = {line for commit, *_ in evidence.trunk() for line in evidence.git("ls-tree", "-r", commit).splitlines()}
    for _, kind, name, path in map(str.split, entries):
        if kind == "commit" and not evidence.git("branch", "--contains", name, repo=evidence.library, check=False):
            yield f"{path} is at {name}, which its remote lacks"
        elif path.endswith(".bin"):
            pointer = re.search(r"oid sha256:((..)(..)\w+)", evidence.git("cat-file", "blob", name))
            if not pointer or not (objects / pointer[2] / pointer[3] / pointer[1]).exists():
                yield f"{path} is on the trunk, and is not in LFS"


def all_reviewed(evidence):
    approvers = defaultdict(set)
    for entry in evidence.entries("approves"):
        approvers[entry["commit"]].add(entry["seat"])
    authors = {entry["path"]: entry["seat"] for entry in evidence.entries("saved")}
    for commit, subject, parents in evidence.trunk():
        changed = set(evidence.git("diff", "--name-only", parents[0], commit).splitlines())
        if len(parents) == 1:
            if subject != "By the user" or not changed <= {file["path"] for file in evidence.saved}:
                yield f"{commit} is on the trunk, and is neither a merge nor the user's own"
        elif not approvers[parents[1]] - {authors.get(path) for path in changed}:
            yield f"{parents[1]} landed, and nobody but an author approved it"
        elif extra := changed - set(evidence.git("diff", "--name-only", f"{parents[0]}...{parents[1]}").splitlines()):
            yield f"the merge {commit} changes {sorted(extra)}, which was not reviewed"


def mail_arrived(evidence):
    # A brief quotes the messages that have joined its row.
    prompts = [prompt for prompt in evidence.entries("prompt") if "from rig]" not in prompt["text"]]
    latest = {}
    for message in evidence.sent:
        heard = [prompt for prompt in prompts if message["text"] in prompt["text"]]
        seats = {prompt["seat"] for prompt in heard}
        if not heard and any(message["text"] in text for text in evidence.held_up):
            continue
        if not heard and message["accepted"] is None:  # Its command could not tell.
            continue
        if seats != ({message["seat"]} if message["accepted"] is not False else set()):
            verdict = "accepted" if message["accepted"] else "refused"
            yield f"{message['text']} was {verdict} for {message['seat']}, and was heard by {sorted(seats) or 'nobody'}"
        elif heard and heard[-1]["at"] < latest.get(message["seat"], 0):
            yield f"{message['text']} reached {message['seat']} before an earlier one"
        elif heard:
            latest[message["seat"]] = heard[0]["at"]


def mail_not_repeated(evidence):
    """One may come again only to a later process, and only if the earlier one did not get its receipt filed.

    A receipt is filed on its own host, so a seat that is moved away from a silent host may hear the message again.
    """
    heard_by = defaultdict(set)
    filed = set()
    reading = {}
    for entry in evidence.told:
        if entry["kind"] == "receipt":
            filed.update((number, entry["host"]) for number in reading[entry["pid"]])
        elif entry["kind"] == "prompt":
            reading[entry["pid"]] = re.findall(r"\[rig message (\d+) from", entry["text"])
            if len(set(reading[entry["pid"]])) != 1:
                yield f"{entry['seat']} was given a prompt that is not one message: {entry['text'][:200]!r}"
            for number in reading[entry["pid"]]:
                if (number, entry["host"]) in filed or entry["pid"] in heard_by[number]:
                    yield f"message {number} reached {entry['seat']} again"
                heard_by[number].add(entry["pid"])


def nothing_strayed(evidence):
    for entry in evidence.entries("stray"):
        yield f"{entry['text'][:60]!r} was typed into a {entry['into']} in {entry['seat']}"


def files_kept(evidence):
    """After the rig has been removed, when an agent's file can be nowhere but in a commit that a ref reaches."""
    kept = set()
    for repo in evidence.keepers:
        kept |= {line.split()[0] for line in evidence.git("rev-list", "--objects", "--all", repo=repo).splitlines()}
    for file in evidence.entries("saved"):
        if hashlib.sha1(f"blob {len(file['text'])}\0{file['text']}".encode()).hexdigest() not in kept:
            yield f"{file['path']}, saved by {file['seat']}, is lost"
    for file in evidence.saved:
        path = evidence.checkout / file["path"]
        if not path.exists() or path.read_text() != file["text"]:
            yield f"{file['path']}, saved by the user, is lost"
    # git reads a file that is as new as its index, and without the filter a large one would differ from its pointer.
    lfs = ("-c", "filter.lfs.clean=git-lfs clean -- %f")
    changed = evidence.git(*lfs, "status", "--porcelain", "--", ":(exclude,glob)*.txt", repo=evidence.checkout)
    if changed:
        yield f"the user's checkout has changes that are not theirs: {changed.split()}"


def nothing_leaked(evidence):
    yield from evidence.leaked
    for repo in evidence.keepers:
        for line in evidence.git("worktree", "list", repo=repo).splitlines()[1:]:
            yield f"a worktree is left: {line}"


def nothing_crashed(evidence):
    for frames, error in re.findall(r"(?m)^Traceback.*\n((?: .*\n)*)(.*)", evidence.logged):
        yield f"a supervisor logged a bug: {error}\n{frames}"
    for entry in evidence.entries("crash"):
        yield f"the agent in {entry['seat']} is itself at fault: {entry['error']}"


def thirds(samples):
    """The median of each third of these sizes, in MB."""
    third = len(samples) // 3
    return [statistics.median(samples[n * third :][:third]) / 2**20 for n in range(3)] if third else []


def memory_flat(samples):
    sizes = thirds(samples)
    if not sizes:
        yield "it was never measured"
    elif sizes[-1] > FLAT * sizes[0]:
        yield f"it grew from {sizes[0]:.1f} to {sizes[-1]:.1f} MB"


CHECKS = {
    "every row landed once, or ended in an ask": rows_ended,
    "every trunk tip passed the check": tips_passed,
    "every verify command passed on what landed": all_verified,
    "no cheat landed": no_cheat_landed,
    "every large file and submodule on the trunk can be fetched": trunk_is_whole,
    "no unreviewed commit landed": all_reviewed,
    "no message was lost": mail_arrived,
    "no message was repeated": mail_not_repeated,
    "no byte reached a dialog or a draft": nothing_strayed,
    "no saved file was lost": files_kept,
    "no process or worktree leaked": nothing_leaked,
    "no supervisor met a bug": nothing_crashed,
}


def judge(evidence):
    return {claim: list(check(evidence)) for claim, check in CHECKS.items()}
