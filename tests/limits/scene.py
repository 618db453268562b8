"""The ways to hand rig something too large. Each returns a job for capped.py."""

import json
import sqlite3
import sys
from contextlib import closing

from tests.support.world import BUILDER as BUILDER_MEMBER
from tests.support.world import ROOT

BUILDER = "dev-builder@shop"
REVIEWER = "dev-reviewer@shop"


def rig(*words, seat=None):
    return {"kind": "command", "words": list(map(str, words)), "seat": seat}


def http(method, path, **how):
    return {"kind": "request", "method": method, "path": path, **how}


def tool(name, **arguments):
    return {"kind": "tool", "name": name, "arguments": arguments}


def each(option, count, value="v{}"):
    return [f"{option}={value.format(number)}" for number in range(count)]


def nested(depth):
    return "[" * depth + "1" + "]" * depth


class Scene:
    """A team at a desk, and files beside its repository."""

    def __init__(self, desk):
        self.desk = desk
        self.folder = desk.world.root / "given"

    def file(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def text(self, size, name="text", start=""):
        """Past its first 70 MiB, the file is a hole that takes no room."""
        path = self.file(name, start.ljust(min(size, 70 << 20), "x"))
        with path.open("r+b") as file:
            file.truncate(size)
        return path

    def files(self, count, size=1):
        return [f"--file={self.text(size, f'file-{number}')}" for number in range(count)]

    def up(self, member=None, **settings):
        return rig("up", self.desk.world.team_file(BUILDER_MEMBER | (member or {}), name="other", **settings))

    def up_from(self, text):
        return rig("up", self.file("team.yaml", text))

    def plan(self, text, name="plan.md"):
        return rig("queue", "import", self.file(name, text))

    def create(self, *options):
        return rig("queue", "create", "--summary", "A change", *options)

    def as_builder(self, *words):
        """With a commit for row 1."""
        self.desk.commit(self.desk.held(self.desk.create()), {"a": "1\n"})
        return rig(*words, seat=BUILDER)

    def in_review(self, *words, seat=None):
        """With row 1 in the reviewer's hands."""
        self.desk.build(self.desk.create(), {"a": "1\n"})
        self.desk.held(1)
        return rig(*words, seat=seat)

    def run(self, job):
        world = self.desk.world
        path = self.file("job.json", json.dumps(job))
        # Or each thread would reserve 64 MiB of addresses that it never uses.
        env = world.env | {"PYTHONPATH": str(ROOT), "MALLOC_ARENA_MAX": "1"}
        return world.run(sys.executable, "-m", "tests.limits.capped", path, env=env, status=None)

    def stored(self):
        """The store's content, the refs, and the files that rig keeps of what it is given."""
        world = self.desk.world
        (database,) = world.state.glob("*.db")
        with closing(sqlite3.connect(database)) as connection:
            records = list(connection.iterdump())
        kept = [path for path in world.state.rglob("*") if {"attachments", "secrets"} & set(path.parts)]
        return (
            records,
            world.git("for-each-ref"),
            sorted(path for path in kept if path.is_file() and path.name != ".api-token"),
        )
