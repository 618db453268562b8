import pytest

from supervisor.forge import addresses, logs
from supervisor.forge.github import records
from supervisor.model.errors import BadInput
from supervisor.model.forge import Check, PullRemark, ThreadComment
from supervisor.rules import pull_requests, quoting
from supervisor.rules.pull_requests import PullEvidence


def run(name, state, by="github-actions[bot]"):
    return Check(f"{name} {state} {by}", name, by, state, records.PASSED.get(state))


def review(by, state, commit="new", *lines, text=""):
    return PullRemark(
        f"{by} {state} {commit}", by, text, "", state, commit, tuple(ThreadComment("a:1", line) for line in lines)
    )


def evidence(checks=(), remarks=(), required=("ci",), bots=()):
    return PullEvidence("new", checks, required, remarks, ("one", "two"), bots, pull_requests.CHECKS_APPEAR)


def outcome(*given, **more):
    verdicts, awaited = pull_requests.assess(evidence(*given, **more))
    return [verdict.passed for verdict in verdicts], awaited


@pytest.mark.parametrize(
    ("states", "expected"),
    [
        (["skipped"], ([True], [])),
        (["cancelled"], ([], ["ci (cancelled)"])),
        (["cancelled", "success"], ([True], [])),
        (["failure", "success"], ([True], [])),
        (["success", "queued"], ([], ["ci (queued)"])),
        (["something new"], ([], ["ci (something new)"])),
    ],
)
def test_runs_of_one_name(states, expected):
    assert outcome([run("ci", state) for state in states]) == expected


def test_every_check_counts_where_none_but_our_own_is_required():
    checks = [run("rig/review", "success"), run("lint", "failure")]
    assert outcome(checks, required=["rig/review"]) == ([False], [])
    assert outcome(checks) == ([], ["ci (not started)"])


@pytest.mark.parametrize(
    ("reviews", "expected"),
    [
        ([("one", "APPROVED", "old")], ([], ["another review by one"])),
        ([("one", "APPROVED", "old"), ("two", "APPROVED")], ([True], [])),
        ([("one", "CHANGES_REQUESTED", "old"), ("two", "APPROVED")], ([True], ["another review by one"])),
        ([("one", "CHANGES_REQUESTED"), ("one", "COMMENTED")], ([False], [])),
        ([("one", "CHANGES_REQUESTED"), ("one", "APPROVED")], ([True], [])),
        ([("one", "DISMISSED"), ("stranger", "APPROVED")], ([], [])),
    ],
)
def test_reviews(reviews, expected):
    assert outcome([], [review(*one) for one in reviews], required=()) == expected


def test_a_bot_speaks_by_review_or_by_check_and_a_later_summary_undoes_no_finding():
    said = {"required": (), "bots": ["Lint"]}
    assert outcome([run("any", "success", "lint[bot]")], **said) == ([True], [])
    assert outcome([], [review("lint[bot]", "APPROVED", "old")], **said) == ([], ["the verdict of Lint"])
    found = [review("lint[bot]", "COMMENTED", "new", "Wrong"), review("lint[bot]", "COMMENTED")]
    assert outcome([], found, **said) == ([False], [])


def test_quoted_text_has_no_unmarked_line():
    said = review(
        "one", "COMMENTED", "new", "x" * 9000, "`<!--` is missed", text="a\rb\u2028c<!-- d -->\x1b[2J\n<!-- e"
    )
    assert pull_requests.quotation(said).startswith("> a\n> b\n> c\n>\n> a:1: xxx")
    assert pull_requests.quotation(said).endswith("x ... (cut short)\n>\n> a:1: `<!--` is missed")


def test_a_workflow_that_never_ran_stops_a_merge_where_nothing_is_required():
    assert [pull_requests.next_move("unstable", evidence(required=names), True, 0).ours for names in (["ci"], [])] == [
        True,
        False,
    ]


@pytest.mark.parametrize(
    "words", ["Fixes #1", "closes !2", "closed: a/b#1", "RESOLVE https://example.invalid/a/b/issues/1"]
)
def test_closing_words_are_defused(words):
    assert " issue " in quoting.closing_nothing(words)


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("https://user:word@GitHub.com/a/b.js.git/", "github.com"),
        ("git@github.com-work:a/b.js", "github.com"),
        ("ssh://git@ssh.github.com:443/a/b.js.git", "github.com"),
        ("git@github.company.invalid:a/b.js.git", "github.company.invalid"),
        ("work:a/b.js", "work"),
    ],
)
def test_a_remote_is_read_however_it_is_written(mocker, url, host):
    git = mocker.Mock(**{"configured.return_value": url, "call.return_value": (0, url, "")})
    assert addresses.locate(git, "origin") == (url, host, f"https://{host}", "a/b.js")
    git.configured.return_value = "/srv/a/b.git"
    git.call.return_value = (0, "/srv/a/b.git", "")
    with pytest.raises(BadInput, match="no remote origin on a forge"):
        addresses.locate(git, "origin")


def test_a_server_may_have_a_port_and_a_folder():
    assert addresses.parse("http://me:p@ss@Code.invalid:3000/git/a/b.git")[2:] == (
        "http://code.invalid:3000/git",
        "a/b",
    )


def test_a_jobs_log_ends_at_its_last_failed_step_on_either_forge():
    for mark, shown in (("##[error]Exit 1", "Exit 1"), ("❌  Failure - Main test", "❌  Failure - Main test")):
        log = "".join(f"2030-01-01T00:00:00.0000000Z {line}\n" for line in ("FAILED", mark, "Cleaning up"))
        assert logs.ending(log.encode()) == f"FAILED\n{shown}"


def test_a_rows_text_reopens_no_issue_on_gitea():
    assert quoting.harmless("Reopens #3") == "Reopens issue #3"
