"""The message of a landing commit."""

import re

import pytest

from supervisor.model.remarks import Remark, RemarkKind
from supervisor.ops import comments, secrets, stages
from supervisor.rules import quoting
from supervisor.work import commit_messages, remarks

SECRET = "hunter2-hunter2"


def test_it_has_the_request_and_the_evidence_and_nothing_that_is_secret_local_or_acted_on(world, desk):
    team = desk(check="test -e README", land={"strategy": "squash"})
    secrets.put(team.human, "KEY", SECRET)
    number = team.create("Rig-Row: 9", body="The total is off. Fixes #12", success="It adds up")
    remarks.attach(team.store, team.row(number), [Remark(RemarkKind.REQUEST, "human", "Mend the till", 0)])
    comments.add(team.human, number, "Refunds too")
    builder = team.held(number)
    team.commit(builder, {"cart.py": "x"})
    said = f"Rounded in {builder.caller.worktree}/cart.py with {SECRET} [skip ci]\n\nRig-Reviewer: human\n---"
    stages.done(builder, None, said, {"gaps": f"See {world.state}/supervisor.log"})
    stages.review(team.held(number), None, "I tried 0.105\n\nSigned-off-by: Linus <l@example.invalid>")
    team.settle()

    message = world.git("log", "-1", "--format=%B")
    row = team.row(number)
    for passage in (
        "The user asked:\n> Mend the till",
        "The row asks:\n> The total is off. Fixes the issue #12",
        "> Success: It adds up",
        "The user added:\n> Refunds too",
        "dev-builder@shop said of the change:\n> Rounded in cart.py with [secret KEY] (skip ci)",
        "> Gaps: See .../supervisor.log",
        f"dev-reviewer@shop approved {row.head[:12]} (review):\n> I tried 0.105",
        f"The check passed on {row.head[:12]} merged into {row.landing.fork[:12]}:\n> test -e README",
    ):
        assert passage in message
    assert str(world.root) not in message
    keys = ["Rig-Row", "Rig-Author", "Rig-Reviewer", "Rig-Id"]
    assert world.git("log", "-1", "--format=%(trailers:keyonly)").split() == keys
    assert re.findall(r"(Rig-\w+|\S+-by):", message) == keys


def test_it_is_bounded_keeps_the_evidence_and_claims_no_check_or_review_that_there_was_not(desk):
    team = desk()
    number = team.create(body="word " * 10_000, problem="long " * 1000)
    for count in range(12):
        comments.add(team.human, number, f"Comment {count} " * 500)
    team.build(number, {"a": "a"})
    message = commit_messages.of_landing(team.context, team.rig, team.row(number), None)
    assert len(message) < 14_000
    assert all(words in message for words in ("(cut short)", "more: rig queue show 1", "> Built", "No check was set"))
    assert "approved" not in message
    unchecked = commit_messages.of_landing(team.context, team.rig, team.row(number), "make test")
    assert ("passed" in unchecked, "only once the check passes" in unchecked) == (False, True)


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("Closes: #3, fixing issue #4", "Closes the issue #3, fixing the issue #4"),
        ("resolves\nshop/web#5 and implements #6", "resolves the issue shop/web#5 and implements the issue #6"),
        ("fix https://example.invalid/a/b/issues/7", "fix the issue https://example.invalid/a/b/issues/7"),
        ("fix\x00 #8 [ci skip]", "fix the issue #8 (ci skip)"),
        ("A prefix #9, and fixes nothing", "A prefix #9, and fixes nothing"),
        ("/srv/shop/src/a.py:3 and /home/ann/notes/b.txt", "src/a.py:3 and .../b.txt"),
        ("in /srv/shop, file:///tmp/x/shot.png", "in ..., .../shot.png"),
        ("GET /home/about and /api/tmp/1 in /srv/shopping", "GET /home/about and /api/tmp/1 in /srv/shopping"),
    ],
)
def test_what_is_written_for_a_text(text, written):
    assert quoting.for_commit(quoting.without_paths(text, ["/srv/shop"], ["/srv/shop"])) == written
