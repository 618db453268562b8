import os
import signal
import stat
from pathlib import Path
from unittest import mock

import pytest

from supervisor.cluster.screens import Monitor
from supervisor.host.git import remotes
from supervisor.host.home import Home
from supervisor.opening import open_context
from supervisor.ops import diffs, rows
from tests.support.hosts import Hosts
from tests.support.postgres import PASSWORD
from tests.support.world import BUILDER, REVIEWER, running, until


@pytest.fixture
def hosts(world, postgres):
    with Hosts(world, postgres.database(), "two") as made:
        yield made


def test_a_row_is_built_on_one_host_and_reviewed_on_another_and_each_sees_all(world, hosts):
    hosts.join("one", "--capacity", 1)
    two = hosts.worlds["two"]
    two.env["OWN"] = "the second host's"
    hosts.join("two", "--label", "gpu", "--capacity", 1)
    third = world.env | {"RIG_HOME": str(world.root / "third")}
    assert "Another machine has joined as two" in world.refusal("host", "join", "--name", "two", env=third)
    assert "no running host with room" in world.refusal(
        "up", world.team_file(BUILDER | {"count": 3}, land={"push": True})
    )
    two.rig("secret", "set", "KEY", input="only-on-two")
    own = {"secrets": ["KEY"], "env": {"COLOUR": "a-private-blue"}, "wrap": "env TOKEN=a-private-token"}
    hosts.up(BUILDER | {"host": "gpu"} | own, REVIEWER)
    builder = hosts.seat("builder", "two")
    reviewer = hosts.seat("reviewer", "one")
    assert [builder.env[name] for name in ("OWN", "KEY", "COLOUR")] == [two.env["OWN"], "only-on-two", "a-private-blue"]
    assert (builder.env["TOKEN"], builder.env.get("RIG_STORE")) == ("a-private-token", None)
    assert stat.S_IMODE((two.state / "secrets/.store").stat().st_mode) == 0o600

    row = world.create()
    builder.holds(row, "build")
    builder.act(print="it said only-on-two")
    until(lambda: "it said [secret KEY]" in world.rig("capture", "builder").stdout)
    assert "it said [secret KEY]" in world.rig("transcript", "builder", "--tail", 5).stdout
    log = two.root / "log"
    log.write_text("shown\n")
    proof = f"rig proof add 1 --kind bench --verdict pass --summary x --file {log}"
    builder.commit("a", "one", then=f"{proof}; rig done --summary x")
    head = reviewer.holds(row, "review")["head"]
    until(lambda: "it said [secret KEY]" in world.rig("transcript", "--row", row).stdout)
    assert world.git("rev-parse", "HEAD", cwd=reviewer.worktree) == hosts.git("rev-parse", "rig/shop/row/1") == head
    (path,) = world.json("proof", "list", row)[0]["files"]
    assert (Path(path).is_relative_to(world.state), Path(path).read_text()) == (True, "shown\n")
    reviewer.sh("rig approve --summary x")
    two.rig("wait", row, "--timeout", "60s")
    assert hosts.git("show", "main:a") == "one"
    assert "+one" in two.look(diffs.of_row, row)["text"]

    dump = world.json("store", "backup")["path"]
    assert not any(word.encode() in Path(dump).read_bytes() for word in ("only-on-two", "a-private-", PASSWORD))
    world.install("ssh", "/bin/echo")
    screen = world.terminal("outer", f"env RIG_HOME={world.state} {world.rig_program} attach builder", (300, 10))
    until(lambda: f"env RIG_HOME={two.state} {two.state}/bin/rig attach dev-builder@shop" in screen())
    world.rig("down")
    assert not running(builder.heard("start")[-1]["pid"])


@pytest.mark.slow
def test_a_race_is_built_on_two_hosts_and_picked_on_one_which_can_read_the_loser(world, hosts):
    two = hosts.worlds["two"]
    hosts.join("one", "--label", "near")
    hosts.join("two", "--label", "far")
    rival = {"id": "rival", "role": "implementer", "family": "east", "host": "far"}
    third = rival | {"id": "third", "family": "west"}
    hosts.up(BUILDER | {"host": "near"}, rival, third, REVIEWER | {"host": "near"})
    builders = [hosts.seat("builder", "one"), hosts.seat("rival", "two"), hosts.seat("third", "two")]
    reviewer = hosts.seat("reviewer", "one")
    row = world.json("queue", "create", "--summary", "Add a price", "--attempts", 3)["id"]

    def attempts():
        return {one["seat"]: one for one in world.look(rows.show, row)["race"] if one["seat"]}

    until(lambda: len(attempts()) == 3)
    for builder in builders:
        builder.build(attempts()[builder.name]["row"], "price", builder.name)
    reviewer.holds(row, "review")
    _, winner, loser = (attempts()[builder.name] for builder in builders)
    assert f"+{winner['seat']}" in reviewer.sh(f"git show {winner['head']}")
    reviewer.sh(f"rig approve --pick {winner['label']} --summary x")
    two.rig("wait", row, "--timeout", "60s")
    assert (hosts.git("show", "main:price"), hosts.git("rev-parse", "main^2")) == (winner["seat"], winner["head"])
    assert f"+{loser['seat']}" in world.rig("diff", loser["row"]).stdout
    branch = world.json("salvage", "restore", f"shop/attempt/{loser['row']}")["branch"]
    assert world.git("show", f"{branch}:price") == loser["seat"]


@pytest.mark.slow
def test_a_host_that_lacks_a_credential_says_so_and_takes_it_from_a_secret(world, hosts):
    hosts.join("one", "--capacity", 0)
    hosts.join("two")
    team = world.team_file(BUILDER | {"wrap": "env TOKEN={{vars.token}}"}, land={"push": True})
    assert "rig secret set" in world.refusal("up", team, "--var", "token=given-by-option")
    hosts.worlds["two"].rig("secret", "set", "ANY", input="given-by-option")
    world.rig("launch", "builder")
    assert hosts.seat("builder", "two").env["TOKEN"] == "given-by-option"


@pytest.mark.slow
def test_a_silent_host_loses_its_lead_and_its_seat_and_what_it_did_meanwhile_is_salvaged(world, hosts):
    hosts.join("one", "--capacity", 1)
    world.rig("secret", "set", "KEY", input="kept-at-home")
    hosts.up(BUILDER, supervise={"checkpoint_every": "1s"})
    hosts.join("two")
    two = hosts.worlds["two"]
    old = hosts.seat("builder", "one")
    row = world.create()
    old.holds(row, "build")
    old.commit(
        "a", "committed", then="echo saved >b; echo kept-at-home >c; echo A=b >.env.local; echo password=tr0ub4dor >d"
    )
    (old.worktree / "last").touch()
    until(lambda: any(event["data"]["files"] == 2 for event in world.events("row.checkpointed")))
    env = old.env
    worktree = old.worktree
    pid = old.status()["pid"]
    supervisor = world.supervisor()
    os.kill(supervisor, signal.SIGSTOP)
    (worktree / "late").write_text("after the last checkpoint\n")
    world.limit(lost_after=10)

    new = hosts.seat("builder", "two")
    world.limit(lost_after=300)
    until(lambda: new.prompts("went out of reach"))
    assert [(new.worktree / name).read_text() for name in "ab"] == ["committed\n", "saved\n"]
    assert {"c", "d", ".env.local"}.isdisjoint(path.name for path in new.worktree.iterdir())
    assert two.json("ps")[0]["leader"] == "two"
    assert "stale" in world.run("rig", "done", "--summary", "x", env=env, cwd=worktree, status=1).stderr
    assert running(pid)

    os.kill(supervisor, signal.SIGCONT)
    (event,) = until(lambda: world.events("work.salvaged"))
    assert world.git("show", f"{event['data']['ref']}:late") == "after the last checkpoint"
    until(lambda: not worktree.exists())
    assert not running(pid)
    assert world.row(row)["owner"] == new.name


def silence_host_one(world, hosts, **settings):
    """Return its builder, with a process that this has detached, and its stopped supervisor."""
    hosts.join("one", "--capacity", 1)
    hosts.up(BUILDER, **settings)
    hosts.join("two")
    old = hosts.seat("builder", "one")
    detach = "setsid sleep 600 >/dev/null 2>&1 & echo $!"
    detached = int(world.run("sh", "-c", detach, env=old.env, cwd=old.worktree).stdout)
    supervisor = world.supervisor()
    os.kill(supervisor, signal.SIGSTOP)
    return old, detached, supervisor


@pytest.mark.slow
def test_what_a_moved_seat_and_its_setup_left_running_is_ended_even_if_tmux_has_died(world, hosts):
    setup = f"sleep 600 & echo $! >>{world.root}/services"
    old, detached, supervisor = silence_host_one(world, hosts, worktree={"setup": setup})
    worktree = old.worktree
    until((world.root / "services").exists)
    service = int((world.root / "services").read_text().split()[0])
    os.kill(int(world.tmux("display", "-p", "#{pid}")), signal.SIGKILL)
    world.limit(lost_after=10)
    hosts.seat("builder", "two")
    world.limit(lost_after=300)
    assert running(detached)
    assert running(service)

    os.kill(supervisor, signal.SIGCONT)
    until(lambda: not worktree.exists())
    assert (running(detached), running(service)) == (False, False)


@pytest.mark.slow
def test_the_agent_of_a_seat_that_was_removed_while_its_host_was_silent_is_ended(world, hosts):
    old, detached, supervisor = silence_host_one(world, hosts)
    worktree = old.worktree
    pid = old.status()["pid"]
    two = hosts.worlds["two"]
    world.limit(lost_after=10)
    hosts.seat("builder", "two")
    two.rig("down", "shop")
    two.rig("remove", "shop")
    assert running(pid)

    os.kill(supervisor, signal.SIGCONT)
    until(lambda: not worktree.exists())
    assert (running(pid), running(detached)) == (False, False)


@pytest.mark.slow
def test_a_drained_host_finishes_its_row_and_can_then_be_removed(world, hosts):
    hosts.join("one")
    hosts.up(BUILDER, REVIEWER | {"host": "one"}, supervise={"checkpoint_every": "1s"})
    hosts.join("two")
    builder = hosts.seat("builder")
    reviewer = hosts.seat("reviewer")
    row = world.create()
    builder.holds(row, "build")
    assert "rig host drain one" in world.refusal("host", "remove", "one")
    world.rig("host", "drain")
    assert "named or labelled one" in world.ask("host")["text"]
    assert builder.status()["host"] == "one"
    builder.build(row)
    assert str(hosts.worlds["two"].state / "clones") in (hosts.seat("builder", "two").worktree / ".git").read_text()
    world.row_becomes(row, "is to leave one")

    hosts.up(BUILDER, REVIEWER, supervise={"checkpoint_every": "1s"})
    reviewer = hosts.seat("reviewer", "two")
    reviewer.approve(row)
    world.row_becomes(row, state="done")
    assert [(host["state"], host["leads"]) for host in world.json("host", "list")] == [
        ("drained", []),
        ("up", ["shop"]),
    ]
    until(lambda: hosts.git("for-each-ref", "--format=%(refname)") == "refs/heads/main")
    world.rig("host", "remove", "one")
    assert (world.json("asks"), reviewer.status()["host"]) == ([], "two")
    until(lambda: world.tmux("ls", status=None) == "")


@pytest.mark.slow
def test_a_running_team_moves_to_postgresql_whole_and_a_backup_opens_as_sqlite(world, postgres):
    builder, reviewer = world.up()
    row = world.create("Ünïcode 100% ?")
    builder.build(row)
    reviewer.holds(row, "review")
    url = postgres.database()
    pid = reviewer.status()["pid"]
    before = world.json("events")
    assert "rig store move" in world.refusal("ps", env=world.env | {"RIG_STORE": url})
    refused = world.refusal("store", "move", url.replace(PASSWORD, "a-wrong-password"))
    assert ("password authentication failed" in refused, "a-wrong" in refused) == (True, False)
    moved = world.rig("store", "move", "-", input=f"{url}\r\n").stdout
    assert PASSWORD not in moved + world.rig("store", "status").stdout
    assert world.json("events")[: len(before)] == before
    reviewer.sh("rig approve --summary x")
    world.row_becomes(row, state="done")
    assert (reviewer.status()["pid"], world.create()) == (pid, row + 1)
    assert world.json("store", "status")["engine"] == "postgresql"

    restored = world.root / "restored"
    restored.mkdir()
    world.rig("store", "backup", restored / "store.db")
    elsewhere = world.env | {"RIG_HOME": str(restored)}
    assert world.json("queue", "show", row, env=elsewhere)["summary"] == "Ünïcode 100% ?"
    assert "already has rigs" in world.refusal("store", "move", url, env=elsewhere)


@pytest.mark.slow
def test_the_humans_work_follows_a_row_and_a_machine_that_has_not_joined_says_so(world, hosts):
    hosts.join("one", "--capacity", 0)
    hosts.join("two")
    hosts.up(BUILDER)
    world.rig("pause")
    row = world.create()
    mine = Path(world.json("queue", "claim", row)["worktree"])
    world.commit({"a": "mine"}, mine)
    (mine / "draft").write_text("unsaved")
    laptop = world.env | {"RIG_HOME": str(world.root / "laptop")}
    assert "is on one" in world.refusal("queue", "move", row, "--to", "builder", env=laptop)
    assert "has no clone of shop" in world.refusal("gate", row, env=laptop)
    world.rig("queue", "move", row, "--to", "builder")
    world.rig("resume")
    builder = hosts.seat("builder", "two")
    builder.holds(row, "build")
    assert [(builder.worktree / name).read_text() for name in ("a", "draft")] == ["mine", "unsaved"]

    world.rig("down")
    two = hosts.worlds["two"]
    assert f"two:{two.state}/clones/shop" in world.rig("remove", "shop").stdout
    until(lambda: not (two.state / "rigs/shop").exists())
    assert two.json("salvage", "list", "--rig", "shop")


@pytest.mark.slow
def test_work_from_before_a_move_travels_and_a_host_that_is_gone_frees_its_rigs(world, postgres):
    with Hosts(world, url := postgres.database(), "two") as hosts:
        del world.env["RIG_STORE"]
        (builder,) = hosts.up(BUILDER)
        row = world.create()
        builder.holds(row, "build")
        builder.commit("a", "one", then="echo unsaved >draft; rig block --until 1h")
        until(lambda: world.events("work.salvaged"))
        world.rig("store", "move", url, "--name", "one")
        hosts.join("two")
        hosts.up(BUILDER | {"host": "two"})
        builder = hosts.seat("builder", "two")
        world.rig("queue", "release", row)
        until(lambda: len(builder.prompts("Build row")) == 2)
        assert [(builder.worktree / name).read_text() for name in ("a", "draft")] == ["one\n", "unsaved\n"]

        world.up(BUILDER, name="alone")
        world.rig("supervisor", "stop")
        assert "alone could run only there" in builder.world.rig("host", "remove", "one").stdout
        builder.world.rig("remove", "alone")


@pytest.mark.parametrize("password", ["se/cret", "se@cret", "se%cret"])
def test_a_password_that_breaks_the_url_is_not_shown(world, password):
    said = world.refusal("store", "move", f"postgresql://rig:{password}@127.0.0.1:1/rig", status=2)
    assert ("%2F" in said, "cret" in said) == (True, False)


@pytest.mark.slow
def test_locked_tests_a_witness_a_revert_and_the_live_views_work_across_hosts(world, hosts):
    for name in hosts.worlds:
        hosts.join(name)
    two = hosts.worlds["two"]
    roles = {"test-author": "two", "implementer": "one", "qa": "two", "reviewer": "two"}
    members = [{"id": role, "role": role, "host": host, "runtime": "scripted"} for role, host in roles.items()]
    check = "test ! -e test-of-till || test -e till"
    scripts = "```scripted-tests\necho t >test-of-till\n```\n```scripted-build\necho b >till\n```"
    hosts.up(*members, flow="feature", witness=True, check=check, land={"strategy": "squash"})
    following = world.terminal("following", f"{world.rig_program} transcript -f qa")
    world.create("Across", "--mission", "m", "--body", scripts)
    until(lambda: two.json("mission", "show", "m")["done"] == 2, 180)
    assert (world.events("row.returned"), two.shut(1)) == ([], {})
    until(lambda: "rig approve" in following())
    assert "rig approve" in "\n".join(Monitor(Home(world.state), "dev-qa@shop", open_context).look(100))

    two.rig("wait", two.json("revert", 1)["id"], "--timeout", "120s")
    assert hosts.git("ls-tree", "--name-only", "main").split() == [".gitignore", "README"]


@pytest.mark.slow
def test_a_missions_branch_is_built_kept_up_and_landed_across_hosts(world, hosts):
    for name in hosts.worlds:
        hosts.join(name)
    roles = {"implementer": "one", "reviewer": "two"}
    hosts.up(*({"id": role, "role": role, "host": host, "runtime": "scripted"} for role, host in roles.items()))
    task = "- [ ] Add the {0}\n  ```scripted-build\n  echo here >{0}\n  ```\n"
    plan = f"# Till\n**Branch:** till\n{task.format('drawer')}<!-- gate -->\n{task.format('bell')}"
    world.rig("queue", "import", "-", input=plan)
    ask = world.ask("pause")
    world.rig("wait", world.create("Light it", "--body", "```scripted-build\necho on >light\n```"), "--timeout", "120s")
    until(lambda: "light" in hosts.git("ls-tree", "--name-only", "till"), 120)
    assert "drawer" not in hosts.git("ls-tree", "--name-only", "main")
    world.rig("answer", ask["id"], "continue")
    until(lambda: world.json("mission", "show", "Till")["branch"]["state"] == "landed", 180)
    assert {"drawer", "bell", "light"} < set(hosts.git("ls-tree", "--name-only", "main").split())
    assert (world.events("row.returned"), world.json("asks")) == ([], [])


@pytest.mark.slow
def test_a_reviewers_fix_reaches_an_author_on_another_host(world, hosts):
    hosts.join("one", "--capacity", 1)
    hosts.join("two", "--label", "far", "--capacity", 1)
    hosts.up(BUILDER | {"host": "far"}, REVIEWER)
    builder = hosts.seat("builder", "two")
    reviewer = hosts.seat("reviewer", "one")
    row = world.create()
    builder.holds(row, "build")
    builder.commit("a", "buggy", then="rig done --summary x")
    reviewer.holds(row, "review")
    reviewer.commit("a", "fixed", then="rig reject --reason defect --summary Wrong")
    command = builder.holds(row, "build")["findings"].splitlines()[-1]
    assert "fixed" in builder.sh(f"{command} && cat a")


def test_in_a_clone_that_rig_makes_a_plain_submodule_update_moves_the_submodule(world):
    world.git("config", "--global", "protocol.file.allow", "always")
    world.git("submodule", "add", "-q", world.make_repo("library", {"version": "1"}), "library")
    world.git("commit", "-qm", "Add the library")
    with mock.patch.dict(os.environ, world.env, clear=True):
        remotes.clone(str(world.repo), world.root / "clone")
    world.git("submodule", "update", cwd=world.root / "clone")
    assert (world.root / "clone/library/version").read_text() == "1"


@pytest.mark.slow
def test_a_host_that_once_led_a_rig_deletes_its_landing_worktree_when_the_rig_is_removed(world, hosts):
    two = hosts.worlds["two"]
    hosts.join("one")
    hosts.join("two")
    hosts.up(BUILDER | {"host": "two"})
    hosts.seat("builder", "two")
    clone = two.state / "clones/shop"
    landing = Home(two.state).landing("shop")
    two.git("worktree", "add", "-q", "--detach", landing, cwd=clone)
    world.rig("down")
    world.rig("remove", "shop")
    until(lambda: "landing" not in two.git("worktree", "list", cwd=clone))
    assert not landing.exists()
