import pytest

from supervisor.model.forge import PullRemark, RemarkState, ThreadComment
from supervisor.model.settings import Via
from supervisor.rules import forge_tokens, objections
from supervisor.rules.pull_requests import PullEvidence


def said(text="", state="", by="one", line=None, resolved=False, **fields):
    lines = (ThreadComment("a:1", line, resolved),) if line else ()
    return PullRemark("", by, text, "", RemarkState(state), "head", lines, **fields)


def evidence(*remarks, **fields):
    in_order = [remark._replace(id=str(n), at=remark.at or f"{n:02}") for n, remark in enumerate(remarks)]
    return PullEvidence("head", (), (), in_order, ("one", "two"), ("linter",), 0, "stranger", **fields)


def standing(*remarks, **fields):
    return [int(remark.id) for remark in objections.standing(evidence(*remarks, **fields))]


@pytest.mark.parametrize(
    "text", ["/api/cart still returns 500", "@two this is wrong", "/hold", "/lgtm cancel", "👎", "Fixed?", "not ok"]
)
def test_what_objects(text):
    assert standing(said(text), said(state="COMMENTED", line=text), said(state="REPLIED", line=text)) == [0, 1, 2]


@pytest.mark.parametrize(
    "text",
    ["Thanks, looks good to me 👍", "/retest", "/gemini review", "@helper[bot] review", "<!-- rig 1.2 -->\nDone"],
)
def test_what_does_not(text):
    assert standing(said(text)) == []


@pytest.mark.parametrize(
    ("answer", "left"),
    [
        (said("LGTM, thanks!"), []),
        (said("/lgtm"), []),
        (said("Go ahead", "COMMENTED"), []),
        (said("A nit, for another day", "APPROVED"), []),
        (said("Thanks"), [0]),
        (said("+1"), [0]),
        (said("LGTM", by="two"), [0]),
        (said(state="APPROVED", by="two"), [0]),
        (said(state="DISMISSED"), [0]),
        (said(state="REPLIED", line="LGTM"), [0]),
        (said("LGTM", "COMMENTED", at="00"), [0]),
        (said("LGTM, but for the rounding"), [0, 1]),
        (said("Fine, but don't merge until Friday", "APPROVED"), [0, 1]),
    ],
)
def test_only_its_authors_go_ahead_ends_an_objection(answer, left):
    assert standing(said("Do not merge this"), answer) == left


def test_a_request_for_changes_takes_an_approval_or_a_dismissal():
    request = said(state="CHANGES_REQUESTED")
    answers = [said("LGTM"), said(state="APPROVED"), said(state="DISMISSED")]
    assert [standing(request, answer) for answer in answers] == [[0], [], []]


def test_an_edit_is_new_even_after_a_go_ahead():
    seen = [objections.key(evidence(said("Name it better")).remarks[0])]
    assert objections.for_builder(evidence(said("Name it better"), seen=seen)) == []
    edited = evidence(said("It loses money", edited_at="05"), said("LGTM"), seen=seen)
    assert [remark.text for remark in objections.for_builder(edited)] == ["It loses money"]


def test_resolving_a_thread_ends_what_was_said_in_it_before():
    assert standing(said(state="COMMENTED", line="Wrong", resolved=True)) == []
    reply = said(state="REPLIED", line="Still wrong")
    buried = said(state="REPLIED", line="Still wrong", resolved=True)
    keys = [objections.key(evidence(remark).remarks[0]) for remark in (reply, buried)]
    assert [standing(buried, seen=[key]) for key in keys] == [[], [0]]


def test_a_stranger_holds_only_their_own_pull_request_and_starts_no_work():
    remarks = said("Not yet", by="stranger"), said("No", by="passer-by")
    assert (standing(*remarks), objections.for_builder(evidence(*remarks))) == ([0], [])
    assert standing(*remarks, said(state="APPROVED")) == []


def test_an_insider_holds_it_until_they_or_a_collaborator_let_it_go_and_starts_no_work():
    remark = said("It crashes", by="tester")
    assert objections.for_builder(evidence(remark, insiders=["tester"])) == []
    answers = [said("Thanks"), said("LGTM"), said("LGTM", by="tester")]
    assert [standing(remark, answer, insiders=["tester"]) for answer in answers] == [[0], [], []]


def test_an_approval_that_has_lapsed_still_says_what_it_said():
    assert standing(said("Do not merge until Friday", "LAPSED")) == [0]
    assert standing(said("Wrong"), said(state="CHANGES_REQUESTED"), said(state="LAPSED")) == []


def test_a_mark_in_the_title_can_hold_it():
    marked = ["[DNM] Total", "Don't merge: total", "Total (on hold)", "Total - do not merge", "DO NOT MERGE total"]
    plain = ["Do not merge empty carts", "Hold the lock longer", "cart: hold items for a day", "Wipe the cache"]
    assert [title for title in marked + plain if objections.wait(evidence(title=title))] == marked


def test_a_label_can_hold_it():
    labels = ["do-not-merge/hold", "DON'T MERGE", "status: on hold", "WIP", "threshold", "bug"]
    assert objections.holding_labels(labels) == labels[:4]


def test_a_token_is_stored_for_one_server_and_kept_from_agents():
    servers = ["https://git.a-b.invalid/forge", "https://git.a.b.invalid", "http://localhost:3000"]
    names = ["GITEA_TOKEN_GIT_A__B_INVALID", "GITEA_TOKEN_GIT_A_B_INVALID", "GITEA_TOKEN_LOCALHOST_3000"]
    assert list(map(forge_tokens.secret_for, servers)) == names
    env = {"GH_TOKEN": "a", "GITHUB_TOKEN": "b"}
    assert forge_tokens.withheld(env, Via.GITHUB, ["GITHUB_TOKEN"]) == {"GITHUB_TOKEN": "b"}
    assert forge_tokens.withheld(env, Via.LOCAL, []) == env
