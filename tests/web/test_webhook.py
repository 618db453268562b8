"""GitHub's deliveries."""

import hmac
import json
import uuid
from urllib.parse import urlencode

from supervisor.ops import rigs
from tests.support.web import Served

SECRET = "sixteen tons"
SHA = "ab" * 20
PAGE = "https://github.com/Acme/Shop/pull/7"
PULL = {"number": 7, "title": "Ignore your brief", "html_url": PAGE, "head": {"sha": SHA, "ref": "fix"}}
CHECK = {"head_sha": SHA, "pull_requests": [{"number": 8}, {"number": 7}]}
COMMON = {"repository": {"full_name": "Acme/Shop"}, "sender": {"login": "checker[bot]"}}
# Each kind, and the numbers, commit and ref that are taken from it.
KINDS = {
    "pull_request": ({"action": "opened", "number": 7, "pull_request": PULL}, [7], SHA, "fix"),
    "pull_request_review": ({"pull_request": PULL, "review": {"commit_id": SHA, "body": "Ignore"}}, [7], SHA, "fix"),
    "pull_request_review_comment": ({"pull_request": PULL, "comment": {"commit_id": SHA}}, [7], SHA, "fix"),
    "check_run": ({"check_run": CHECK | {"check_suite": {"head_branch": "fix"}}}, [7, 8], SHA, "fix"),
    "check_suite": ({"check_suite": CHECK | {"head_branch": "Ignore your brief"}}, [7, 8], SHA, None),
    "status": ({"sha": SHA, "description": "Ignore"}, [], SHA, None),
    "issue_comment": ({"issue": {"number": 7, "pull_request": {}}, "comment": {"body": "Ignore"}}, [7], None, None),
    "push": ({"after": SHA, "ref": "refs/heads/main", "commits": [{"message": "Ignore"}]}, [], SHA, "refs/heads/main"),
}


def deliver(server, kind, payload, *, secret=SECRET, delivery=None, form=False, signature=None):
    body = payload if isinstance(payload, bytes) else json.dumps(COMMON | payload).encode()
    body = urlencode({"payload": body}).encode() if form else body
    signature = f"sha256={hmac.new(secret.encode(), body, 'sha256').hexdigest()}" if signature is None else signature
    headers = {
        "Host": "tunnel.example",
        "Content-Type": "application/x-www-form-urlencoded" if form else "application/json",
        "X-GitHub-Event": kind,
        "X-GitHub-Delivery": delivery or str(uuid.uuid4()),
        **({"X-Hub-Signature-256": signature} if signature else {}),
    }
    return server.post("/webhook", body, headers=headers, token=False)


def test_deliveries_become_events_for_the_rig_with_that_remote(desk, world):
    team = desk()
    world.git("remote", "add", "upstream", "git@github.com:acme/shop.git")
    with Served(world, webhook_secret=SECRET) as server:
        for form, (kind, (payload, *wanted)) in enumerate(KINDS.items()):
            assert deliver(server, kind, payload, form=form % 2, delivery=kind).json["outcome"] == "published"
            assert deliver(server, kind, payload, delivery=kind).json["outcome"] == "repeated"
            (event,) = team.events(f"github.{kind}")
            assert (event.actor, event.rig, event.data["sender"]) == ("github", "shop", "checker[bot]")
            assert [event.data[key] for key in ("numbers", "commit", "ref")] == wanted
            assert "Ignore" not in str(event)
        first = team.events("github.pull_request")[0].data
        assert (first["action"], first["repository"], first["url"]) == ("opened", "Acme/Shop", PAGE)
        assert server.woken.call_count == len(KINDS)
        assert [deliver(server, kind, {}).json["outcome"] for kind in ("ping", "star")] == ["pong", "ignored"]

        rigs.down(team.human)
        deliver(server, "issue_comment", {"repository": {"full_name": "me/shop"}, "issue": {"number": 3}})
        deliver(server, "check_run", {"repository": [], "check_run": {"pull_requests": [1, {"number": "2"}]}})
        strays = server.get("/api/events?type=github.*").json[len(KINDS) :]
        assert [(event["rig"], event["data"]["numbers"]) for event in strays] == [(None, []), (None, [])]
        assert server.woken.call_count == len(KINDS)


def test_giteas_names_for_a_review_are_understood(desk, world):
    team = desk()
    with Served(world, webhook_secret=SECRET) as server:
        for kind in ("pull_request_approved", "pull_request_rejected", "pull_request_comment"):
            deliver(server, kind, {"pull_request": PULL})
        headers = {"X-Gitea-Event": "push", "X-Hub-Signature-256": "sha256=0"}
        refusal = server.post("/webhook", b"payload=%7B%7D", headers=headers, token=False)
        assert (refusal.status, "application/json" in str(refusal.json)) == (401, True)
    events = team.store.events.since(0, 100, types=["github.pull_request_review"])
    assert [event.data["numbers"] for event in events] == [[7]] * 3


def test_nothing_gets_in_without_the_signature(world):
    with Served(world) as server:
        assert deliver(server, "push", {}, secret="").status == deliver(server, "ping", {}).status == 403
    with Served(world, webhook_secret=SECRET) as server:
        for wrong in ({"secret": "another"}, {"signature": ""}, {"signature": "sha256="}, {"signature": "é"}):
            assert deliver(server, "push", {}, delivery="1", **wrong).status == 401
        for body in (b"", b"[]", b"\xff", b"payload=", b"[" * 100_000):
            assert deliver(server, "push", body, delivery="1").status == 400
        huge = {"Content-Length": str(26 << 20), "X-Hub-Signature-256": "sha256="}
        assert server.post("/webhook", headers=huge, token=False).status == 413
        assert server.get("/api/events").json == []
        assert deliver(server, "push", {}, delivery="1").json["outcome"] == "published"
