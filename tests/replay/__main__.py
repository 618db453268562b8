"""Rewinds a clone of REPO and feeds its last commits through a scripted team, with no rig configuration.

Each verdict is compared with a fresh clone's. Exits 1 if one differs, or if the trunk does not end as upstream's tree.
This runs the repository's own set-up and tests, so use it only on code that you trust.
"""

import argparse
import itertools
import os
import signal
import sys
import time
from pathlib import Path

from supervisor.model.text import tail
from tests.replay import gating, judging, reference
from tests.replay.reference import FAIL, PASS
from tests.replay.team import Team
from tests.replay.upstream import Upstream
from tests.support.world import World

BREAKAGES_TRIED = 3


def pair(text):
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text} has no =")
    return name, value


def whole_number(text):
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text} is not a whole number")
    return int(text)


def arguments():
    parser = argparse.ArgumentParser("scripts/replay", description=__doc__)
    add = parser.add_argument
    add("repo", metavar="REPO", help="a path or a URL")
    add("--commits", type=whole_number, default=8, metavar="N", help="how many of the main line to replay (default: 8)")
    add("--history-only", action="store_true", help="run no team and no check: only count the commits that are stopped")
    add("--gate", action="store_true", help="run no panes and no second clone: only count what the gate asks and runs")
    add("--look-every", type=whole_number, default=0, metavar="N", help="with --gate: the user reads what was replaced")
    add("--check", metavar="COMMAND", help="with --gate: run this with no set-up, in place of what is detected")
    add("--path", action="append", default=[], metavar="DIR", help="a folder of tools, to go before /usr/bin")
    add("--env", action="append", default=[], type=pair, metavar="NAME=VALUE", help="no other variable is passed on")
    add("--url", action="append", default=[], type=pair, metavar="URL=DIR", help="where a submodule is to be had")
    add("--timeout", type=whole_number, default=900, metavar="SECONDS", help="for each row (default: 900)")
    return parser.parse_args()


def furnish(world, given):
    world.env |= dict(given.env)
    world.env["PATH"] = ":".join([*map(os.path.abspath, given.path), world.env["PATH"]])
    world.git("config", "--global", "protocol.file.allow", "always")
    for url, folder in given.url:
        world.git("config", "--global", "--add", f"url.{os.path.abspath(folder)}.insteadOf", url)


class Replay:
    def __init__(self, world, upstream, start, seconds):
        self.world = world
        self.upstream = upstream
        self.plain_env = dict(world.env)
        self.verdicts = {}
        self.team = Team(world, upstream, start, seconds)

    def fresh(self, commit):
        if commit not in self.verdicts:
            self.verdicts[commit] = reference.verdict(self.world, self.plain_env, self.upstream, commit)
        return self.verdicts[commit]

    def compare(self, commit, fresh):
        """Print a line for the commit. Returns rig's outcome."""
        outcome = self.team.feed(commit)
        notes = [f"{fresh.tests.run} run, {fresh.tests.skipped} skipped"] if fresh.tests else []
        if outcome.tests != fresh.tests:
            notes.append(f"but rig counted {outcome.tests}")
        if outcome.approved:
            notes.append("approved")
        if outcome.stopped:
            notes.append("stopped for its history, and waived")
        agrees = "agree" if outcome.word == fresh.word else "DIFFER"
        subject = self.upstream.subject(commit)[:50]
        print(f"{commit[:8]}  {agrees:6}  rig {outcome.word}, fresh {fresh.word}  {subject:50}  {'; '.join(notes)}")
        if outcome.stopped:
            print(outcome.stopped)
        if outcome.word != fresh.word:
            print(f"--- The fresh clone:\n{tail(fresh.output)}\n--- rig:\n{outcome.story}")
        return outcome

    def real_commits(self, commits):
        """Whether every verdict agrees, and the trunk ends as upstream does."""
        words = []
        stopped = 0
        left_out = None
        for commit in commits:
            if self.upstream.tree(commit) in (self.team.tree(), self.upstream.tree(f"{commit}^")):
                print(f"{commit[:8]}  changes nothing, so it is no row")
                continue
            fresh = self.fresh(commit)
            outcome = self.compare(commit, fresh)
            words.append((outcome.word, fresh.word))
            stopped += bool(outcome.stopped)
            left_out = None if outcome.word == PASS else commit
            if left_out:
                if outcome.word == fresh.word == FAIL:
                    print(*(f"{'':10}{line}" for line in tail(fresh.output, 3, 110).split("\n")), sep="\n")
                print(f"{'':10}Its row is cancelled, and its changes go with the next commit.")
        if left_out and self.team.tree() != self.upstream.tree(commits[-1]):
            print("No commit is left to carry them, so the user merges them by hand.")
            self.team.merge_by_hand(commits[-1])

        agreed = sum(ours == theirs for ours, theirs in words)
        passed = sum(theirs == PASS for _, theirs in words)
        same_tree = self.team.tree() == self.upstream.tree(commits[-1])
        print(f"{agreed} of {len(words)} verdicts agree; {passed} pass in a fresh clone; {stopped} stopped for history")
        print("The final tree equals upstream's." if same_tree else "The final tree DIFFERS from upstream's.")
        return agreed == len(words) and same_tree

    def broken_commit(self):
        """Real commits mostly pass, and so would agree with a rig that passed everything."""
        if self.fresh(self.upstream.head).word != PASS:
            print("The last commit does not pass, so breaking it would show nothing.")
            return True
        for commit in itertools.islice(self.upstream.broken_commits(), BREAKAGES_TRIED):
            fresh = self.fresh(commit)
            if fresh.word == FAIL:
                return self.compare(commit, fresh).word == FAIL
        print("No broken commit was found that a fresh clone fails.")
        return True


def main():
    given = arguments()
    started = time.monotonic()
    sys.stdout.reconfigure(line_buffering=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the team is ended too.
    source = Path(given.repo).resolve() if Path(given.repo).exists() else given.repo
    world = World()
    try:
        furnish(world, given)
        try:
            upstream = Upstream(world, source)
        except AssertionError as error:
            sys.exit(f"{given.repo} cannot be replayed. {error}")
        start, *commits = upstream.history(given.commits)
        if not commits:
            sys.exit(f"There is no commit to replay after {start[:8]}.")
        if given.history_only:
            judging.judge_all(world, upstream, [start, *commits])
            return
        if given.gate:
            sound = [gating.feed_all(world, upstream, [start, *commits], given.look_every, given.check)]
        else:
            replay = Replay(world, upstream, start, given.timeout)
            sound = [replay.real_commits(commits), replay.broken_commit()]
    finally:
        world.close()
    print(f"{time.monotonic() - started:.0f} s")
    sys.exit(not all(sound))


main()
