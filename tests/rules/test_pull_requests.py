import pytest
from supervisor.github import repository

from supervisor.model.errors import BadInput
from supervisor.rules import pull_requests, quoting
from supervisor.rules.pull_requests import Check, PullEvidence, Remark


def run(name, state, by="github-actions[bot]"):
    return Check(f"{name} {state} {by}", name, by, state, repository.PASSED.get(state))


def review(by, state, commit="new", *lines, text=""):
    return Remark(f"{by} {state} {commit}", by, text, "", state, commit, tuple(("a:1", line) for line in lines))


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


@pytest.mark.parametrize(
    ("text", "work"),
    [("Thanks, looks good to me 👍", False), ("/rerun", False), ("@two see this", False), ("👎", True)],
)
def test_which_comments_ask_for_work(text, work):
    assert pull_requests.asks_for_work(Remark("1", "one", text), evidence()) == work


def test_quoted_text_has_no_unmarked_line():
    said = review(
        "one", "COMMENTED", "new", "x" * 9000, "`<!--` is missed", text="a\rb\u2028c<!-- d -->\x1b[2J\n<!-- e"
    )
    assert pull_requests.quotation(said).startswith("> a\n> b\n> c\n>\n> a:1: xxx")
    assert pull_requests.quotation(said).endswith("x ... (cut short)\n>\n> a:1: `<!--` is missed")


def test_a_request_that_was_withdrawn_starts_no_work():
    said = [review("one", "CHANGES_REQUESTED"), review("two", "CHANGES_REQUESTED"), review("one", "APPROVED")]
    assert [pull_requests.asks_for_work(one, evidence([], said)) for one in said] == [False, True, False]


def test_a_workflow_that_never_ran_stops_a_merge_where_nothing_is_required():
    assert [pull_requests.next_move("unstable", evidence(required=names), True, 0).ours for names in (["ci"], [])] == [
        True,
        False,
    ]


@pytest.mark.parametrize("words", ["Fixes #1", "closed: a/b#1", "RESOLVE https://example.invalid/a/b/issues/1"])
def test_closing_words_are_defused(words):
    assert " issue " in quoting.closing_nothing(words)


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("https://user:word@GitHub.com/a/b.js.git/", "github.com"),
        ("git@github.com-work:a/b.js", "github.com"),
        ("ssh://git@ssh.github.com:443/a/b.js.git", "github.com"),
        ("git@github.company.invalid:a/b.js.git", "github.company.invalid"),
        ("work:a/b.js", None),
    ],
)
def test_a_remote_is_read_however_it_is_written(mocker, url, host):
    git = mocker.Mock(**{"configured.return_value": url, "call.return_value": (0, url, "")})
    assert repository.locate(git, "origin") == (url, host, "a/b.js")
    git.configured.return_value = "/srv/a/b.git"
    git.call.return_value = (0, "/srv/a/b.git", "")
    with pytest.raises(BadInput, match="no remote origin on GitHub"):
        repository.locate(git, "origin")
