"""Only the judging of history, on many more commits than there is time to check."""

import itertools
import os
from unittest import mock

from supervisor.commit_checks import judge
from supervisor.commit_checks.case import Case
from supervisor.model.settings import RigSettings

TRUNK = "replay-trunk"


def judge_all(world, upstream, history):
    """Judge each commit of the main line as a row whose trunk is the one before, and print those that are stopped."""
    stopped = unanswered = judged = 0
    with mock.patch.dict(os.environ, world.env, clear=True):
        for tip, head in itertools.pairwise(history):
            upstream.git("update-ref", f"refs/heads/{TRUNK}", tip)
            found = judge.judge(Case(str(upstream.path), RigSettings(TRUNK), TRUNK, tip, head, env=world.env))
            judged += found.commits
            stopped += bool(found.findings)
            unanswered += bool(found.unanswered)
            for finding in found.findings:
                print(f"{head[:8]}  stopped  {finding.kind}: {finding.path} in {finding.commit[:8]}  {finding.detail}")
            if found.unanswered:
                print(f"{head[:8]}  would wait: {found.unanswered}")
    print(f"{stopped} of {len(history) - 1} stopped, and {unanswered} would wait; {judged} commits with side branches")
