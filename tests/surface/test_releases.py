"""What each release left with its users opens, whole, with today's code."""

import json
import sqlite3
from contextlib import closing

import psycopg
import pytest

from supervisor.console.app import FleetApp
from supervisor.host.home import Home
from supervisor.opening import open_context
from supervisor.store.tables.layout import plain
from supervisor.work import notifications
from tests.support.world import Puppet
from tests.surface.releases import FOLDER, Release, digests
from tests.surface.user import User

pytestmark = [pytest.mark.parametrize("folder", sorted(FOLDER.glob("[0-9]*")), ids=lambda path: path.name)]
# Worked out from the clock or from a file's age, or words that a later release may choose better.
CHANGING = {"reason", "quota", "set_at", "waited_seconds", "worked_seconds"}
CHANGING |= {"waits_for", "chain"}  # Worked out from `after`, which is compared. A held row now has them too.
SHARING = {"host", "leader"}
SCHEMA = """
SELECT concat_ws(' ', table_name, column_name, data_type, is_nullable, column_default, collation_name, is_identity)
    FROM information_schema.columns WHERE table_schema = 'public'
UNION SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'
UNION SELECT conrelid::regclass || pg_get_constraintdef(oid) FROM pg_constraint
    WHERE connamespace = 'public'::regnamespace
UNION SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE NOT tgisinternal
UNION SELECT pg_get_functiondef(oid) FROM pg_proc WHERE pronamespace = 'public'::regnamespace
"""


@pytest.fixture
def engine():
    return "sqlite"  # Each test chooses its own store.


def lost(old, new, ignored=(), path=""):
    """The places at which something of `old` is not in `new`, which may have more keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old.keys() - set(ignored):
            yield from lost(old[key], new[key], ignored, f"{path}.{key}") if key in new else [f"{path}.{key} is gone"]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for number, pair in enumerate(zip(old, new, strict=True)):
            yield from lost(*pair, ignored, f"{path}[{number}]")
    elif old != new:
        yield f"{path} was {old!r:.200}, and is {new!r:.200}"


def unread(store):
    """Decoding passes over what it does not know, so each record is held against the columns that it came from."""
    for table in store.tables:
        for values in store.database.query(f'SELECT {table.columns} FROM "{table.name}"'):
            (record,) = table.decode([values])
            by_column = table.layout.by_column(record._asdict())
            for name, stored, read in zip(by_column, values, map(plain, by_column.values()), strict=True):
                nested = isinstance(read, list | dict)
                yield from lost(json.loads(stored) if nested else stored, read, path=f"{table.name}.{name}")


def assert_whole(world, counts):
    with open_context(Home(world.state)) as context:
        now = {table.name: table.count_all() for table in context.store.tables}
        assert {name: count for name, count in counts.items() if now.get(name, 0) < count} == {}
        assert (list(unread(context.store)), context.store.database.damage()) == ([], [])


def assert_same_replies(release, ignored):
    user = User(release.world)
    replies = json.loads(release.read("replies.json"))
    differences = (lost(replies[line], user.json(line), ignored, f"rig {line}") for line in replies)
    assert [one for some in differences for one in some] == []


def sqlite_schema(path):
    with closing(sqlite3.connect(path)) as connection:
        return {
            *connection.execute("SELECT type, name, sql FROM sqlite_master"),
            *connection.execute("PRAGMA user_version"),
        }


def postgres_schema(url):
    with psycopg.connect(url) as connection:
        return set(connection.execute(SCHEMA))


def test_a_released_migration_is_never_edited(folder):
    released = json.loads((folder / "migrations.json").read_text())
    assert list(digests().items())[: len(released)] == list(released.items()), (
        "Users' stores have already run these, and would never get the change. Put it in a new numbered file. "
        f"Only if {folder.name} has not been released: python -m tests.surface release"
    )


def test_one_machines_store_opens_and_moves_to_postgresql(folder, world, postgres, tmp_path):
    release = Release(folder, world)
    user = User(world)
    counts = release.restore()
    assert_whole(world, counts)
    assert_same_replies(release, CHANGING)
    with open_context(Home(tmp_path)):
        assert sqlite_schema(world.state / "store.db") == sqlite_schema(tmp_path / "store.db")

    skills = {skill["name"]: skill["roles"] for skill in user.json("skills list")}
    assert (skills["blast-radius"], skills["feature-map"]) == (["all"], [])
    assert user.json("web token")["token"] == "a-dummy-token-for-the-api"
    assert [user.json(f"up {name} --dry-run")["name"] for name in ("rig.yaml", "shop")] == ["shop", "shop"]
    exported = json.dumps(json.loads(release.read("replies.json"))["queue export --rig shop"])
    assert user.json("queue import - --rig shop", input=exported)["added"] == 0
    app = FleetApp(Home(world.state), world.repo, "focus", None)
    with app.context as context:
        assert (app.theme, context.env("shop", "dev-builder@shop")["COLOUR"]) == ("ember", "blue")
        assert (
            notifications.address(context.home, {}, *context.rig("shop").rules.notify.to) == "nowhere://a-dummy-token"
        )

    user.run("store move - --name first", input=postgres.database())
    assert_whole(world, counts)
    assert_same_replies(release, CHANGING | SHARING)
    assert user.json("queue create --summary Next --rig shop")["id"] > counts["rows"]


def test_a_shared_store_opens_and_is_backed_up(folder, world, postgres, tmp_path):
    release = Release(folder, world)
    user = User(world)
    url = postgres.database()
    counts = release.restore(url)
    assert [name for name, count in counts.items() if not count] == []
    assert_whole(world, counts)
    with open_context(Home(tmp_path, fresh := postgres.database())):
        assert postgres_schema(url) == postgres_schema(fresh)
    assert_same_replies(release, CHANGING | SHARING)
    assert [(host["name"], host["here"], host["labels"]) for host in user.json("host list")] == [
        ("first", True, ["linux"])
    ]
    assert counts.items() <= user.json("store backup")["counts"].items()


@pytest.mark.slow
def test_the_team_carries_on_where_it_stopped(folder, world):
    Release(folder, world).restore()
    builder, reviewer = (Puppet(world, f"dev-{name}@shop") for name in ("builder", "reviewer"))
    conversation = builder.status()["conversation"]
    for row in world.json("queue", "list", "--rig", "shop", "--state", "queued"):
        world.rig("queue", "cancel", row["id"])
    world.rig("up", world.root / "team.yaml", "--prune")
    assert builder.starts(1)["resumed"] == conversation
    world.rig("answer", world.ask("question")["id"], "In full")
    builder.holds(2, "build")
    builder.sh("git add -A; git commit -qm Refund; rig done --summary Refunded")
    world.row_becomes(2, stage="review")
    reviewer.approve(2)
    world.row_becomes(2, state="done")
    assert world.on_trunk("refund.py") == "half = True"
