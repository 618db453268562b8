"""No credential is written to the store."""

import json
import time

import pytest

from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.ops import asks, events, rows
from supervisor.ops import secrets as secret_operations
from tests.support.world import BUILDER, Puppet

KEY = "sk-test-0123456789abcdefghij"


def dump(store):
    return str([store.database.query(f'SELECT * FROM "{table.name}"') for table in store.tables])


@pytest.mark.both_engines
def test_a_secret_is_masked_in_whatever_a_caller_can_write(world, desk):
    team = desk()
    world.look(secret_operations.put, "SHOP_KEY", KEY)
    fields = dict.fromkeys(("summary", "body", "mission", "slice", "key", "problem"), f"a {KEY}") | {"scope": [KEY]}
    made = world.look(rows.create, fields, None, [{"name": f"{KEY}.txt", "content": ""}])
    assert world.look(rows.create, fields)["id"] == made["id"]
    team.store.rows.explain(team.store.rows.get(made["id"]), KEY)
    ask = team.store.asks.add(Ask("shop", AskKind.QUESTION, "Which?", time.time(), options=(KEY, "none")))
    assert world.look(asks.answer, ask.id, KEY)["answer"] == "[secret SHOP_KEY]"
    world.look(events.publish, "deploy.done", json.dumps({KEY: [KEY]}), None, None)
    assert KEY not in dump(team.store)


def test_a_secret_that_is_an_ordinary_word_breaks_no_name(world, desk):
    team = desk()
    for number, word in enumerate(("review", "queued", "builder", "postgres", "created")):
        world.look(secret_operations.put, f"WORD_{number}", word)
    row = team.store.rows.get(world.look(rows.create, {"summary": "postgres", "mission": "postgres"})["id"])
    assert (row.summary, row.mission, row.state, row.stages[1].name) == (
        "[secret WORD_3]",
        "postgres",
        "queued",
        "review",
    )
    assert len(team.events("row.created")) == 1


@pytest.mark.slow
def test_the_team_files_credentials_reach_the_seat_and_not_the_store(world):
    (world.repo / ".rig/briefs").mkdir(parents=True)
    (world.repo / ".rig/briefs/build.md").write_text("Do row {{ row.id }} as {{ vars.password }} {{ vars.token }}")
    server = {"command": ["serve", "--key", "hidden-in-args"], "env": {"WHO": "hidden-in-env"}}
    member = BUILDER | {
        "wrap": ["env", "API_TOKEN=hidden-in-wrap", "LATER=marked-later"],
        "mcp": {"own": server, "far": "https://mcp.example/?token=hidden-in-url"},
    }
    team = world.team_file(member, vars={"password": 'hidden "in" vars'}, check="TOKEN=hidden-in-check true")
    world.rig("up", team, "--var", "token=hidden-in-option")
    world.rig("secret", "set", "LATER_KEY", input="marked-later")
    builder = Puppet(world, "dev-builder@shop")
    row = world.create()
    assert 'as hidden "in" vars hidden-in-option' in builder.hears(f"Do row {row}")
    assert builder.env["API_TOKEN"] == "hidden-in-wrap"
    world.rig("store", "backup", world.root / "backup.db")
    stored = world.look(lambda session: dump(session.store)) + (world.root / "backup.db").read_text("latin-1")
    assert [word for word in ("hidden-in", "hidden \\", 'in" vars', "marked-later") if word in stored] == []
    launches = len(world.events("seat.launched"))
    world.rig("up", "shop")
    assert len(world.events("seat.launched")) == launches
