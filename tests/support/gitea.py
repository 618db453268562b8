"""A real Gitea on loopback, and a project on it. The fixtures are `gitea` and `on_gitea`."""

import itertools
import json
import shutil
import socket
import subprocess
import sys
import tempfile
from base64 import b64encode
from contextlib import suppress
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from tests.support.world import until

PROGRAM = Path(sys.prefix, "servers/bin/gitea")
ADMIN = "site-admin"
PASSWORD = "only-for-tests-1"
SCOPES = ("write:repository", "write:issue")  # What the manual tells users to give a token.
SETTINGS = """\
WORK_PATH = {root}
RUN_MODE = prod
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = {root}/gitea.db
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron.update_checker]
ENABLED = false
[webhook]
ALLOWED_HOST_LIST = loopback
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[log]
LEVEL = Warn
"""


class Refused(Exception):
    def __init__(self, status, text):
        super().__init__(f"{status}: {text}")
        self.status = status


class Gitea:
    """The server. Tests share it, so each makes users and repositories of its own."""

    def __init__(self):
        if not PROGRAM.exists():
            pytest.skip("Gitea is missing; run scripts/test")
        self.root = Path(tempfile.mkdtemp(prefix="gitea"))
        self.numbers = itertools.count(1)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        self.secret = f"GITEA_TOKEN_127_0_0_1_{port}"
        (self.root / "app.ini").write_text(SETTINGS.format(root=self.root, port=port))
        program = [PROGRAM, "--config", self.root / "app.ini"]
        how = {"cwd": self.root, "env": {"HOME": str(self.root), "PATH": "/usr/bin:/bin", "USER": "git"}}
        admin = ["--admin", "--username", ADMIN, "--password", PASSWORD, "--email", "admin@example.invalid"]
        for words in (["migrate"], ["admin", "user", "create", *admin, "--must-change-password=false"]):
            subprocess.run([*program, *words], capture_output=True, check=True, **how)
        with (self.root / "log").open("w") as log:
            self.process = subprocess.Popen([*program, "web"], stdout=log, stderr=log, **how)
        until(self._answers)

    def _answers(self):
        assert self.process.poll() is None, (self.root / "log").read_text()
        with suppress(OSError):
            return self.api("GET", "version")

    def close(self):
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self.root, ignore_errors=True)

    def api(self, method, path, body=None, by=ADMIN):
        """Send a request as a user, and return the reply's JSON."""
        login = b64encode(f"{by}:{PASSWORD}".encode()).decode()
        headers = {"Authorization": f"Basic {login}", "Content-Type": "application/json"}
        data = None if body is None else json.dumps(body).encode()
        request = Request(f"{self.url}/api/v1/{path}", data, headers, method=method)
        try:
            with build_opener(ProxyHandler({})).open(request, timeout=60) as reply:
                return json.loads(reply.read() or "null")
        except HTTPError as error:
            with error:
                raise Refused(error.code, error.read().decode()) from None

    def user(self, name):
        """Make a user, and return the login: the name with a number after it."""
        login = f"{name}{next(self.numbers)}"
        fields = {"username": login, "email": f"{login}@example.invalid", "password": PASSWORD}
        self.api("POST", "admin/users", fields | {"must_change_password": False})
        return login

    def token(self, login, scopes=SCOPES):
        fields = {"name": f"rig{next(self.numbers)}", "scopes": list(scopes)}
        return self.api("POST", f"users/{login}/tokens", fields, login)["sha1"]

    def repository(self, owner, name="shop", **fields):
        """Make an empty repository, and return `owner/name`."""
        return self.api("POST", "user/repos", {"name": name, "default_branch": "main"} | fields, owner)["full_name"]


class Project:
    """The world's repository on Gitea, as its `origin`, with rig's token stored as a secret.

    `me` owns it and is rig's login, `maintainer` may write to it, and `outsider` may only read it.
    """

    def __init__(self, gitea, world):
        self.gitea = gitea
        self.world = world
        self.me, self.maintainer, self.outsider = map(gitea.user, ("operator", "maintainer", "outsider"))
        self.name = gitea.repository(self.me)
        self.url = f"{gitea.url}/{self.name}.git"
        self.token = gitea.token(self.me)
        self.clone = world.root / "elsewhere"
        self.api("PUT", f"collaborators/{self.maintainer}", {"permission": "write"})
        (world.home / ".git-credentials").write_text(gitea.url.replace("//", f"//{self.me}:{PASSWORD}@") + "\n")
        world.git("config", "--global", "credential.helper", "store")
        world.git("remote", "add", "origin", self.url)
        world.git("push", "-q", "origin", "main")
        world.rig("secret", "set", gitea.secret, input=self.token)
        until(lambda: not self.api("GET", "")["empty"])

    def api(self, method, path, body=None, by=None):
        """Send a request about this repository, by default as its owner."""
        return self.gitea.api(method, f"repos/{self.name}/{path}".rstrip("/"), body, by or self.me)

    def protect(self, *checks, **fields):
        """Protect the trunk from pushes, and require these statuses, of admins too."""
        rule = {"rule_name": "main", "enable_status_check": bool(checks), "status_check_contexts": list(checks)}
        self.api("POST", "branch_protections", rule | {"block_admin_merge_override": True} | fields)

    def label(self, name):
        """Return a label's id, making the label if it is new."""
        known = {label["name"]: label["id"] for label in self.api("GET", "labels")}
        return known.get(name) or self.api("POST", "labels", {"name": name, "color": "#336699"})["id"]

    def file_issue(self, title, body="", by=None, labels=()):
        """File an issue, have the owner label it, and return its number."""
        number = self.api("POST", "issues", {"title": title, "body": body}, by)["number"]
        if labels:
            self.api("POST", f"issues/{number}/labels", {"labels": list(map(self.label, labels))})
        return number

    def issue(self, number):
        return self.api("GET", f"issues/{number}")

    def pull(self, number):
        return self.api("GET", f"pulls/{number}")

    def comment(self, number, by, text):
        return self.api("POST", f"issues/{number}/comments", {"body": text}, by)

    def comments(self, number):
        return [comment["body"] for comment in self.api("GET", f"issues/{number}/comments")]

    def review(self, number, by, event, text="", lines=()):
        """Review a pull request. The event is APPROVED, REQUEST_CHANGES or COMMENT."""
        comments = [{"path": "a", "new_position": 1, "body": words} for words in lines]
        fields = {"event": event, "body": text, "comments": comments, "commit_id": self.pull(number)["head"]["sha"]}
        return self.api("POST", f"pulls/{number}/reviews", fields, by)

    def status(self, commit, context, state, text=""):
        self.api("POST", f"statuses/{commit}", {"context": context, "state": state, "description": text})

    def tip(self, branch="main"):
        return self.world.git("ls-remote", self.url, f"refs/heads/{branch}").partition("\t")[0]

    def push(self, branch, files, start=None):
        """Commit files to a branch from another clone, and return the commit."""
        if not self.clone.exists():
            self.world.git("clone", "-q", self.url, self.clone)
        self.world.git("fetch", "-q", self.url, start or branch, cwd=self.clone)
        self.world.git("checkout", "-q", "--detach", "FETCH_HEAD", cwd=self.clone)
        self.world.commit(files, self.clone)
        self.world.git("push", "-q", self.url, f"HEAD:refs/heads/{branch}", cwd=self.clone)
        return self.world.git("rev-parse", "HEAD", cwd=self.clone)


class Runner:
    """Takes the jobs of a project's workflows as a runner of Actions does, and reports the results that it is told."""

    def __init__(self, project):
        self.url = f"{project.gitea.url}/api/actions/runner.v1.RunnerService"
        self.headers = {"Content-Type": "application/json"}
        token = project.api("POST", "actions/runners/registration-token")["token"]
        runner = self._call("Register", {"name": "runner", "token": token, "labels": ["any"]})["runner"]
        self.headers |= {"x-runner-uuid": runner["uuid"], "x-runner-token": runner["token"]}

    def _call(self, name, fields):
        request = Request(f"{self.url}/{name}", json.dumps(fields).encode(), self.headers)
        with build_opener(ProxyHandler({})).open(request, timeout=60) as reply:
            return json.load(reply)

    def run(self, **jobs):
        """Finish these jobs. One fails if it is given lines for its log."""
        for _ in jobs:
            task = until(lambda: self._call("FetchTask", {}).get("task"))
            failure = jobs[task["context"]["job"]]
            rows = [{"time": "2030-01-01T00:00:00Z", "content": line} for line in failure or ["Passed"]]
            self._call("UpdateLog", {"taskId": task["id"], "rows": rows, "noMore": True})
            result = "RESULT_FAILURE" if failure else "RESULT_SUCCESS"
            self._call("UpdateTask", {"state": {"id": task["id"], "result": result}})
