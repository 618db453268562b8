"""A stateful stand-in for GitHub, backed by a bare repository, which the real `gh` reaches through a socket.

Every request and reply is checked against GitHub's OpenAPI description. What that leaves unsaid, such as the words of
`mergeable_state` and the form of a rate limit, follows GitHub's documentation.
"""

import hashlib
import itertools
import json
import re
import shutil
import socketserver
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest

from tests.support import github_description, github_graphql

NAME = "acme/shop"
FORK = "outsider/shop"
ME = "operator"
WEB = "http://github.localhost"
ROUTES = {}
REPOSITORY_ID = 77
METHODS = {"merge": "allow_merge_commit", "squash": "allow_squash_merge", "rebase": "allow_rebase_merge"}
CLOSING = r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #(\d+)"


class Refusal(Exception):
    def __init__(self, status, message, **headers):
        self.reply = status, {"message": message}, {name.replace("_", "-"): value for name, value in headers.items()}


def route(method, path):
    return lambda function: ROUTES.setdefault((method, f"/repos/{{owner}}/{{repo}}{path}"), function)


def user(login):
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


class GitHub:
    def __init__(self, world):
        if not (shutil.which("gh") and github_description.PATH.exists() and github_graphql.PATH.exists()):
            pytest.skip("gh or GitHub's API description is missing; run scripts/test")
        self.world = world
        self.ids = itertools.count(1000)
        self.lock = threading.RLock()
        self.bare, self.fork, self.clone = (world.root / name for name in (f"{NAME}.git", f"{FORK}.git", "elsewhere"))
        self.name = NAME  # Change it to rename the repository.
        self.login = ME
        self.seconds = itertools.count(4102444800)  # Its clock is ahead of every commit's.
        self.methods = ["merge", "squash", "rebase"]
        self.private = False
        self.dismisses_stale = False
        self.linear = False
        self.has_queue = False
        self.denied = ()  # Parts of the paths that the token has no right to.
        self.workflow_runs = {}  # By check suite.
        self.pulls = {}
        self.issues = {}
        self.deleted_labels = set()
        self.runs = []
        self.statuses = []
        self.logs = {}
        self.permissions = {ME: "admin", "maintainer": "write"}
        self.required = []
        self.rulesets = []
        self.needs_review = False
        self.strict = False
        self.requests = []
        self.faults = []
        self.left = 5000
        self.before = lambda method, path: None  # May change the state, or raise a Refusal.
        world.install("gh", shutil.which("gh"))
        world.env |= {"GH_HOST": "github.localhost", "GH_TOKEN": "dummy"}
        settings = world.home / ".config/gh/config.yml"
        settings.parent.mkdir(parents=True)
        settings.write_text(f"version: 1\nhttp_unix_socket: {world.root}/github\n")
        world.git("config", "--global", f"url.{world.root}/.insteadOf", f"{WEB}/")
        world.git("clone", "-q", "--bare", world.repo, self.bare)
        world.git("remote", "add", "origin", f"{WEB}/{NAME}.git")
        self.server = socketserver.ThreadingUnixStreamServer(str(world.root / "github"), self.handler())
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()
        assert self.faults == []

    def now(self):
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(next(self.seconds)))

    def git(self, *words, **how):
        return self.world.git(*words, cwd=self.bare, **how)

    def handler(self):
        hub = self

        class Handler(BaseHTTPRequestHandler):
            def serve(self):
                sent = self.rfile.read(int(self.headers.get("Content-Length") or 0))
                while self.headers.get("Transfer-Encoding") == "chunked":
                    size = int(self.rfile.readline(), 16)
                    sent += self.rfile.read(size + 2)[:size]
                    if not size:
                        break
                with hub.lock, suppress(ConnectionError):
                    status, data, headers = hub.serve(self.command, self.path, self.headers, json.loads(sent or "null"))
                    self.send_response(status)
                    for name, value in (headers | {"Content-Length": len(data)}).items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    self.wfile.write(data)

            do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

            def log_message(self, *words):
                pass

        return Handler

    def serve(self, method, target, headers, body):
        path = urlsplit(target).path
        query = dict(parse_qsl(urlsplit(target).query))
        if path.startswith("/storage/"):
            return 200, self.logs[int(path.rpartition("/")[2])].encode(), {"Content-Type": "text/plain"}
        try:
            self.before(method, path)
            if headers.get("Authorization") != "token dummy":
                raise Refusal(401, "Bad credentials")
            status, reply, extra = self.answer(method, path, query, body)
        except Refusal as refusal:
            status, reply, extra = refusal.reply
        data = json.dumps(reply).encode() * (reply is not None)
        tag = f'W/"{hashlib.sha1(data).hexdigest()}"'
        if (method, status, headers.get("If-None-Match")) == ("GET", 200, tag):
            status = 304
            data = b""
        self.left -= status != 304 and path != "/graphql"  # That has a limit of its own.
        self.requests.append((method, path, status))
        limits = {"limit": 5000, "remaining": max(self.left, 0), "reset": int(time.time()) + 1800}
        usual = {f"x-ratelimit-{name}": value for name, value in limits.items()}
        return status, data, usual | {"ETag": tag, "Content-Type": "application/json; charset=utf-8"} | extra

    def answer(self, method, path, query, body):
        if self.left <= 0:
            raise Refusal(403, "API rate limit exceeded for user ID 1.")
        if path == "/graphql":
            return 200, github_graphql.answer(self, body), {}
        if self.name != NAME and re.match(f"/repos/{NAME}(/|$)", path):
            moved = path.replace(f"/repos/{NAME}", f"http://api.github.localhost/repositories/{REPOSITORY_ID}")
            raise Refusal(301 if method == "GET" else 307, "Moved Permanently", Location=moved)
        path = path.replace(f"/repositories/{REPOSITORY_ID}", f"/repos/{self.name}")
        if any(part in path for part in self.denied):
            raise Refusal(403, "Resource not accessible by personal access token")
        for (wanted, template), function in ROUTES.items():
            if method == wanted and (found := re.fullmatch(re.sub(r"\{\w+\}", "([^/]+)", template), path)):
                owner, repo, *words = map(unquote, found.groups())
                if f"{owner}/{repo}" != self.name:
                    break
                reply = function(self, *words, **({"body": body} if body else {"query": query} if query else {}))
                status, reply, extra = reply if isinstance(reply, tuple) else (200 + (method == "POST"), reply, {})
                self.faults += github_description.faults(method, template, query, body, status, reply)
                return status, reply, extra
        self.faults.append(f"{method} {path} is nothing that rig should ask for")
        raise Refusal(404, "Not Found")

    def writes(self):
        """The requests to the REST API that have changed something."""
        changes = [(method, path) for method, path, status in self.requests if method != "GET" and status < 300]
        return [(method, path.removeprefix(f"/repos/{self.name}/")) for method, path in changes if path != "/graphql"]

    # What people and their tools do there.

    def head(self, number):
        pull = self.pulls[number]
        if pull["state"] == "open" and not pull.get("lags"):
            ref = f"refs/pull/{number}/head"
            self.git("fetch", "-q", self.fork if pull["fork"] else self.bare, f"+refs/heads/{pull['branch']}:{ref}")
            pull["head"] = self.git("rev-parse", ref)
            for review in pull["reviews"]:
                if self.dismisses_stale and review["state"] == "APPROVED" and review["commit_id"] != pull["head"]:
                    self.dismiss(number, review)
        return pull["head"]

    def dismiss(self, number, review):
        self.pulls[number]["dismissals"].append((review["id"], review["state"]))
        review["state"] = "DISMISSED"

    def push(self, branch, files, *, fork=False, start=None):
        remote = self.fork if fork else self.bare
        for path, how in ((self.clone, ()), *[(self.fork, ("--bare",))] * fork):
            if not path.exists():
                self.world.git("clone", "-q", *how, self.bare, path)
        self.world.git("fetch", "-q", remote, start or branch, cwd=self.clone)
        self.world.git("checkout", "-q", "--detach", "FETCH_HEAD", cwd=self.clone)
        self.world.commit(files, self.clone)
        self.world.git("push", "-qf", remote, f"HEAD:refs/heads/{branch}", cwd=self.clone)
        return self.world.git("rev-parse", "HEAD", cwd=self.clone)

    def open(self, branch, title, body="", author=ME, base="main", fork=False):
        number = len(self.pulls) + len(self.issues) + 1
        self.pulls[number] = {"branch": branch, "base": base, "title": title, "body": body, "author": author}
        self.pulls[number] |= {"fork": fork, "state": "open", "draft": False, "merged_as": None, "requested": []}
        self.pulls[number] |= {"reviews": [], "lines": [], "comments": [], "resolved": {}, "edits": {}}
        self.pulls[number] |= {"labels": [], "group": None, "removals": [], "dismissals": []}
        self.head(number)
        return number

    def file_issue(self, title, body, author="outsider", labels=()):
        number = len(self.pulls) + len(self.issues) + 1
        issue = {"number": number, "title": title, "body": body, "author": author, "labels": list(labels)}
        issue |= {"url": f"{WEB}/{self.name}/issues/{number}", "state": "open", "state_reason": None, "comments": []}
        self.issues[number] = issue | {"updated_at": self.now(), "edited_at": None, "editor": None, "renames": []}
        return number

    def edit_issue(self, number, by, **fields):
        """Change its title, body, labels, state or state_reason."""
        issue = self.issues[number]
        if (issue["state"], fields.get("state")) == ("closed", "open"):
            issue["reopenings"] = [self.now()]
        issue |= fields | {"updated_at": self.now()}
        if "body" in fields:
            issue |= {"editor": by, "edited_at": issue["updated_at"]}
        if "title" in fields:
            issue["renames"].append((issue["updated_at"], by))

    def run(self, number, name, conclusion, log=None, app="github-actions", commit=None, workflow=1, beside=None):
        """Each run of a workflow has a check suite of its own. `beside` is another job of the same run."""
        commit = commit or self.head(number)
        suite = beside["check_suite"]["id"] if beside else next(self.ids)
        self.workflow_runs[suite] = {"workflow_id": workflow, "event": "pull_request", "head_sha": commit}
        run = {"id": next(self.ids), "name": name, "head_sha": commit, "app": {"slug": app}}
        run |= {"status": "completed" if conclusion else "in_progress", "conclusion": conclusion, "html_url": WEB}
        self.runs.append(run | {"output": {"title": None, "summary": None, "text": None}, "check_suite": {"id": suite}})
        if log:
            self.logs[run["id"]] = log
        return self.runs[-1]

    def review(self, number, by, state, text="", lines=(), reply=False):
        """With `reply`, the lines answer the first thread."""
        pull = self.pulls[number]
        assert by != pull["author"] or state in ("COMMENTED", "PENDING"), "GitHub lets an author only comment"
        at = self.now()
        review = {"id": next(self.ids), "user": user(by), "html_url": WEB, "state": state, "body": text}
        review |= {"commit_id": self.head(number)} | ({} if state == "PENDING" else {"submitted_at": at})
        pull["reviews"].append(review)
        pull["requested"] = [login for login in pull["requested"] if login != by]
        thread = {"in_reply_to_id": pull["lines"][0]["id"]} if reply else {}
        for words in lines:
            note = {"id": next(self.ids), "pull_request_review_id": review["id"], "path": "a", "original_line": 1}
            pull["lines"].append(note | {"body": words, "user": user(by), "updated_at": at} | thread)
        return review

    def comment(self, number, by, text, at=None):
        at = at or self.now()
        made = {"id": next(self.ids), "user": user(by), "body": text, "html_url": WEB}
        made |= {"created_at": at, "updated_at": at}
        (self.pulls | self.issues)[number]["comments"].append(made)
        return made

    def enqueue(self, number):
        """Put it in the merge queue, which makes a merge of it for the checks to run on."""
        pull = self.pulls[number]
        head = self.head(number)
        tree = self.git("merge-tree", "--write-tree", pull["base"], head)
        pull["group"] = self.git("commit-tree", tree, "-p", pull["base"], "-p", head, "-m", f"Try {next(self.ids)}")

    def dequeue(self, number, reason, by="github-merge-queue[bot]"):
        pull = self.pulls[number]
        pull["removals"].append((reason, by, pull["group"]))
        pull["group"] = None

    def advance_queue(self, number):
        """Merge it if its merge has every required check, or take it out if one has failed."""
        states = self.states(self.pulls[number]["group"])
        required = {states.get(name) for name in (*self.required, *self.rulesets)}
        if "failure" in required:
            self.dequeue(number, "failed_checks")
        elif required <= {"success"}:
            self.dequeue(number, "merged")
            self.merge(number, by=ME)

    def states(self, commit):
        """The state of each name. Every job of that name must pass, in the latest run of each workflow."""
        latest = {}
        for run in self.runs:
            suite = run["check_suite"]["id"]
            if run["head_sha"] == commit:
                suites = latest.setdefault((self.workflow_runs[suite]["workflow_id"], run["name"]), {})
                suites.setdefault(suite, []).append(run["conclusion"])
        jobs = [(name, state) for (_, name), suites in latest.items() for state in suites[max(suites)]]
        jobs = [(name, "success" if state in ("neutral", "skipped") else state) for name, state in jobs]
        states = dict(sorted(jobs, key=lambda job: job[1] != "success"))
        return states | {status["context"]: status["state"] for on, status in self.statuses if on == commit}

    def merge(self, number, method="merge", message="Merge", by="maintainer"):
        pull = self.pulls[number]
        head = self.head(number)
        tree = self.git("merge-tree", "--write-tree", pull["base"], head)
        commit = self.git("commit-tree", tree, "-p", pull["base"], *["-p", head] * (method == "merge"), "-m", message)
        self.git("update-ref", f"refs/heads/{pull['base']}", commit)
        pull |= {"state": "closed", "merged_as": commit, "merged_by": by}
        for closed in self.issues.keys() & map(int, re.findall(CLOSING, f"{pull['body']}\n{message}")):
            self.edit_issue(closed, by, state="closed", state_reason="completed")
        return commit

    def mergeable(self, number):
        pull = self.pulls[number]
        head = self.head(number)
        states = self.states(head)
        # As on GitHub by default, an approval outlives the commit that it was for.
        writers = {login for login, right in self.permissions.items() if right in ("admin", "write")}
        reviews = [one for one in pull["reviews"] if one["state"] not in ("COMMENTED", "PENDING")]
        latest = {one["user"]["login"]: one["state"] for one in reviews}
        verdicts = {state for login, state in latest.items() if login in writers} - {"DISMISSED"}
        if self.world.run(
            "git", "merge-tree", "--write-tree", pull["base"], head, cwd=self.bare, status=None
        ).returncode:
            return "dirty"
        if self.strict and self.git("rev-list", f"{head}..{pull['base']}"):
            return "behind"
        if any(states.get(name) != "success" for name in (*self.required, *self.rulesets)):
            return "blocked"
        if self.needs_review and verdicts != {"APPROVED"}:
            return "blocked"
        return "clean" if set(states.values()) <= {"success"} else "unstable"

    # The API.

    def paged(self, items, query):
        size = min(int(query.get("per_page", 30)), 100)
        page = int(query.get("page", 1))
        return items[size * (page - 1) : size * page]

    @route("GET", "")
    def repository(self):
        allowed = {key: method in self.methods for method, key in METHODS.items()}
        permissions = {"push": self.permissions[ME] != "read"}
        return {
            "full_name": self.name,
            "archived": False,
            "private": self.private,
            "permissions": permissions,
        } | allowed

    @route("GET", "/pulls/{pull_number}")
    def shown(self, number):
        number = int(number)
        pull = self.pulls.get(number)
        if not pull:
            raise Refusal(404, "Not Found")
        return {
            **{key: pull[key] for key in ("title", "body", "state", "draft")},
            "number": number,
            "html_url": f"{WEB}/{self.name}/pull/{number}",
            "node_id": f"PR_{number}",
            "labels": [{"name": name} for name in pull["labels"]],
            "user": user(pull["author"]),
            "head": {
                "sha": self.head(number),
                "ref": pull["branch"],
                "repo": {"full_name": FORK if pull["fork"] else self.name},
            },
            "base": {"ref": pull["base"], "repo": {"full_name": self.name}},
            "mergeable_state": self.mergeable(number) if pull["state"] == "open" else "unknown",
            "requested_reviewers": list(map(user, pull["requested"])),
            "merged_at": pull["merged_as"] and "2030-01-01T00:00:00Z",
            "merged_by": pull["merged_as"] and user(pull["merged_by"]),
            "merge_commit_sha": pull["merged_as"],
        }

    @route("GET", "/pulls")
    def find(self, query):
        return [
            {"number": number, "head": {"ref": pull["branch"]}}
            for number, pull in self.pulls.items()
            if f"{self.name.partition('/')[0]}:{pull['branch']}" == query["head"]
        ]

    @route("POST", "/pulls")
    def create(self, body):
        if body["head"] == body["base"]:
            raise Refusal(422, "Validation Failed")
        if len(body["title"]) > 256 or len(body["body"]) > 65536:
            raise Refusal(422, "Validation Failed")
        if any((pull["branch"], pull["state"]) == (body["head"], "open") for pull in self.pulls.values()):
            raise Refusal(422, "Validation Failed")
        return self.shown(self.open(body["head"], body["title"], body["body"], base=body["base"]))

    @route("PATCH", "/pulls/{pull_number}")
    def edit(self, number, body):
        if body.get("state") == "closed" and self.pulls[int(number)]["group"]:
            self.dequeue(int(number), "manual", ME)
        self.pulls[int(number)] |= body
        return self.shown(number)

    @route("PUT", "/pulls/{pull_number}/merge")
    def merge_it(self, number, body):
        """The login is an admin's, so protection does not stop it."""
        head = self.head(int(number))
        if body.get("sha", head) != head:
            raise Refusal(409, "Head branch was modified. Review and try the merge again.")
        pull = self.pulls[int(number)]
        if pull["state"] != "open" or pull["draft"] or self.mergeable(int(number)) == "dirty":
            raise Refusal(405, "Pull Request is not mergeable")
        if self.has_queue:
            raise Refusal(405, "Changes must be made through the merge queue")
        if body["merge_method"] not in self.methods or (self.linear and body["merge_method"] == "merge"):
            raise Refusal(405, "That merge method is not allowed on this repository.")
        message = f"{body['commit_title']}\n\n{body['commit_message']}"
        return {"sha": self.merge(int(number), body["merge_method"], message, ME), "merged": True, "message": "Merged"}

    @route("GET", "/pulls/{pull_number}/reviews")
    def reviews(self, number, query):
        return self.paged(self.pulls[int(number)]["reviews"], query)

    @route("GET", "/pulls/{pull_number}/comments")
    def lines(self, number, query):
        return self.paged(self.pulls[int(number)]["lines"], query)

    @route("POST", "/pulls/{pull_number}/requested_reviewers")
    def request(self, number, body):
        if not set(body["reviewers"]) <= self.permissions.keys():
            raise Refusal(422, "Reviews may only be requested from collaborators.")
        if self.pulls[int(number)]["author"] in body["reviewers"]:
            raise Refusal(422, "Review cannot be requested from pull request author.")
        self.pulls[int(number)]["requested"] += body["reviewers"]
        return {"number": int(number)}

    @route("GET", "/labels")
    def labels(self, query):
        names = {name for issue in self.issues.values() for name in issue["labels"]} - self.deleted_labels
        return self.paged([{"name": name} for name in sorted(names)], query)

    @route("GET", "/labels/{name}")
    def label(self, name):
        if name in self.deleted_labels:
            raise Refusal(404, "Not Found")
        return {"name": name}

    @route("PATCH", "/issues/{issue_number}")
    def change_issue(self, number, body):
        self.edit_issue(int(number), ME, **body)
        return {"number": int(number)}

    @route("GET", "/issues/{issue_number}/comments")
    def comments(self, number, query):
        return self.paged((self.pulls | self.issues)[int(number)]["comments"], query)

    @route("POST", "/issues/{issue_number}/comments")
    def add_comment(self, number, body):
        return self.comment(int(number), ME, body["body"])

    @route("GET", "/commits/{ref}/check-runs")
    def check_runs(self, commit, query):
        runs = [run for run in reversed(self.runs) if run["head_sha"] == commit]
        return {"total_count": len(runs), "check_runs": self.paged(runs, query)}

    @route("GET", "/actions/runs")
    def list_workflow_runs(self, query):
        runs = [run | {"check_suite_id": suite} for suite, run in self.workflow_runs.items()]
        runs = [run for run in runs if run["head_sha"] == query["head_sha"]]
        return {"total_count": len(runs), "workflow_runs": self.paged(runs, query)}

    @route("GET", "/commits/{ref}/statuses")
    def list_statuses(self, commit, query):
        return self.paged([status for on, status in reversed(self.statuses) if on == commit], query)

    @route("POST", "/statuses/{sha}")
    def add_status(self, commit, body, by=ME):
        if len(body.get("description", "")) > 140 or not commit.strip("0"):
            raise Refusal(422, "Validation Failed")
        self.statuses.append(
            (commit, {"id": next(self.ids), "creator": user(by), "description": None, "target_url": None} | body)
        )
        return self.statuses[-1][1]

    @route("POST", "/git/refs")
    def make_ref(self, body):
        assert not body["sha"].strip("0"), "rig makes no ref through the API"
        raise Refusal(422, "Object does not exist")

    @route("GET", "/actions/jobs/{job_id}/logs")
    def log(self, job):
        if int(job) not in self.logs:
            raise Refusal(410, "Gone")
        return 302, None, {"Location": f"http://storage.localhost/storage/{job}"}

    @route("GET", "/branches/{branch}")
    def branch(self, name):
        checks = {"enforcement_level": "non_admins" if self.required else "off", "contexts": self.required}
        tip = self.git("for-each-ref", "--format=%(objectname)", f"refs/heads/{name}")
        if not tip:
            raise Refusal(404, "Branch not found")
        protection = {"required_status_checks": checks}
        return {"name": name, "commit": {"sha": tip}, "protected": name == "release", "protection": protection}

    @route("GET", "/rules/branches/{branch}")
    def rules(self, name, query):
        parameters = {"required_status_checks": [{"context": name} for name in self.rulesets]}
        return self.paged([{"type": "required_status_checks", "parameters": parameters}] * bool(self.rulesets), query)

    @route("GET", "/collaborators/{username}/permission")
    def permission(self, login):
        role = self.permissions.get(login, "read")
        return {"permission": {"triage": "read", "maintain": "write"}.get(role, role), "role_name": role}
