"""A store behind the real PgBouncer, as hosted databases give."""

from contextlib import ExitStack, closing

import psycopg
import pytest

from supervisor.store import postgres as engine
from supervisor.store.store import Store
from tests.support.pgbouncer import pooled
from tests.support.world import running

LEFT_BEHIND = """SELECT (SELECT count(*) FROM pg_prepared_statements), (SELECT count(*) FROM pg_listening_channels()),
(SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'), current_setting('lock_timeout'),
current_setting('idle_in_transaction_session_timeout')"""


def sessions(url, sql):
    """What each of the pool's three says."""
    with ExitStack() as stack:
        return [stack.enter_context(psycopg.connect(url)).execute(sql).fetchone() for _ in range(3)]


def test_commits_are_noticed_and_nothing_is_left_in_the_pools_sessions(postgres):
    with pooled(postgres) as url, closing(engine.Postgres(f"{url}?pgbouncer=true", lambda: None)) as database:
        assert len(set(sessions(url, "SELECT pg_backend_pid()"))) == 3
        store = Store(database)
        news = engine.notices(url)
        next(news)
        for _ in range(20):
            with store.transaction():
                store.publish("test", "human", None, None, None, {})
                assert database.query("SELECT current_setting('lock_timeout')") == [("30s",)]
        assert next(news) == ["*"]
        assert store.events.newest_id() == 20
        assert sessions(url, LEFT_BEHIND) == [(0, 0, 0, "0", "0")] * 3
        news.close()


def test_doctor_does_not_call_a_store_well_that_takes_no_writes(world, postgres):
    def finding(url):
        found = world.json("doctor", status=None, env=world.env | {"RIG_STORE": url})
        return next(one for one in found if one["check"] == "store")

    direct = postgres.database()
    assert finding(direct)["status"] == "ok"
    replica = finding(f"{direct}?options=-c%20default_transaction_read_only%3Don")
    assert (replica["status"], "read-only" in replica["detail"]) == ("problem", True)


@pytest.mark.slow
def test_a_pool_in_statement_mode_is_refused_with_its_cause(world, postgres):
    with pooled(postgres, "statement") as url:
        world.env["RIG_STORE"] = url
        assert "statement pooling" in world.refusal("up", world.team_file())
        assert "statement pooling" in world.rig("doctor", status=1).stdout


@pytest.mark.slow
def test_a_team_lands_rows_through_it(world, postgres):
    with pooled(postgres) as url:
        world.env["RIG_STORE"] = url
        builder, reviewer = world.up()
        pid = world.supervisor()
        for name in "abc":
            row = world.create()
            builder.build(row, name)
            reviewer.approve(row)
            world.rig("wait", row, "--timeout", "60s")
        assert running(pid)
        assert "ERROR" not in world.log()
        world.rig("down")
        world.rig("supervisor", "stop")
