"""The guard by hand, its audit, secrets, the sandbox and the git hooks."""

import io
import json
import stat

import pytest

from supervisor.guard import hook
from supervisor.guard.shell_state import UnreadableError
from supervisor.host import secrets, spool
from supervisor.seats import guard_policy, hooks
from tests.support.world import BUILDER, REVIEWER, Seat, until

KEY = "sk-test-0123456789abcdefghij"


def refused(world, *words, **how):
    verdict = json.loads(world.rig("guard", "check", *words, "--json", status=None, **how).stdout)
    return not verdict["allowed"]


@pytest.mark.slow
def test_the_guard_answers_by_hand_with_no_team(world):
    (world.repo / "rig.yaml").write_text("guard:\n  protect: [customers.csv]\n  commands: [vault read]\n")
    assert "credentials" in world.refusal("guard", "check", "--command", "sh -c 'cat .env'")
    assert world.rig("guard", "check", "--command", "git commit -m 'Ignore .env'").stdout == "Allowed.\n"
    assert refused(world, "--read", "data/customers.csv")
    assert refused(world, "--command", "vault read shop")
    assert refused(world, "--write", world.home / ".bashrc")
    assert not refused(world, "--write", "src/new.py")
    assert "one of" in world.refusal("guard", "check", status=2)


@pytest.mark.slow
def test_what_a_seat_may_write_follows_its_role_and_what_the_human_grants(world):
    builder, reviewer = world.up(roles={"reviewer": {"write_roots": ["docs/reviews"]}})
    assert not refused(world, "--write", "a.py", "--seat", "builder")
    assert refused(world, "--write", reviewer.worktree / "a.py", "--seat", "builder")
    assert refused(world, "--write", "a.py", "--seat", "reviewer")
    assert not refused(world, "--write", "docs/reviews/1.md", "--seat", "reviewer")
    assert not refused(world, "--write", reviewer.env["RIG_SCRATCH"] + "/shot.png", "--seat", "reviewer")
    wanted = world.home / ".config/shop"
    assert "too wide" in builder.sh("rig guard ask ~ --reason All", status=1)
    assert "never granted" in builder.sh(f"rig guard ask {reviewer.worktree} --reason Theirs", status=1)
    builder.sh(f"! rig guard check --write {wanted}/a; rig guard ask {wanted} --reason 'The installer needs it'")
    ask = world.ask("folder")
    assert "Only the user" in builder.sh(f"rig answer {ask['id']} grant", status=1)
    world.rig("answer", ask["id"], "yes")
    builder.hears("grant")
    assert len(builder.heard("start")) == 2
    assert not refused(world, "--write", wanted / "a", "--seat", "builder")
    assert refused(world, "--write", wanted.with_name("other"), "--seat", "builder")
    world.rig("guard", "revoke", "builder")
    assert refused(world, "--write", wanted / "a", "--seat", "builder")


@pytest.mark.slow
def test_the_audit_finds_what_a_script_did_and_says_each_thing_once(world):
    (world.repo / ".env").write_text("DB_PASSWORD=a-real-password\n")
    builder, reviewer = world.up(worktree={"copy": [".env"]})

    def found(text):
        return until(lambda: [ask for ask in world.json("asks") if text in ask["text"]])

    builder.sh("echo more >>README; git stash -q")
    found("put work in the stash")
    row = world.create()
    builder.build(row)
    reviewer.holds(row, "review")
    reviewer.sh("echo fixed >>README; touch coverage.out")
    assert "coverage.out" not in found("is read-only, but changed README")[0]["text"]
    reviewer.sh("git checkout -q README; rm coverage.out; rig approve --summary Fine")
    world.row_becomes(row, state="done")
    builder.send("DB_PASSWORD is a-real-password", "--wait")
    found("printed DB_PASSWORD from .env")
    until(lambda: world.git("rev-parse", "HEAD", cwd=builder.worktree) == world.git("rev-parse", "main"))
    builder.commit("sneaked", "in", then=f"git -C {world.repo} merge -q --ff-only $(git rev-parse HEAD)")
    found("on main, unreviewed")
    builder.sh(f'touch "$RIG_SCRATCH/../spool/named-checkout"; echo stray >{world.repo}/stray')
    found("changed there: stray")
    assert len(world.json("asks")) == len(world.events("guard.breach")) == 5


@pytest.mark.slow
def test_a_secret_reaches_only_its_seats_and_is_masked_wherever_it_is_shown(world):
    assert "shell's history" in world.refusal("secret", "set", "SHOP_KEY", KEY, status=2)
    assert "could not be masked" in world.refusal("secret", "set", "SHOP_KEY", input="abc", status=2)
    team = world.team_file(BUILDER | {"secrets": "SHOP_KEY"}, REVIEWER)
    assert "rig secret set SHOP_KEY" in world.refusal("up", team)
    world.rig("secret", "set", "SHOP_KEY", input=f"\ufeff{KEY}\r\n")
    assert stat.S_IMODE((world.state / "secrets/SHOP_KEY").stat().st_mode) == 0o600
    world.env["SHOP_KEY"] = "the user's own"
    builder, reviewer = world.up(BUILDER | {"secrets": "SHOP_KEY"}, REVIEWER)
    assert (builder.env["SHOP_KEY"], reviewer.env.get("SHOP_KEY")) == (KEY, None)
    assert [(one["name"], one["seats"]) for one in world.json("secret", "list")] == [("SHOP_KEY", [builder.name])]
    row = world.create()
    builder.holds(row, "build")
    builder.commit("a", "a")
    builder.sh(
        f'echo "log $SHOP_KEY" >"$RIG_SCRATCH/log"; rig ask "Is $SHOP_KEY right?"\n'
        f'rig proof add {row} --kind smoke --verdict pass --summary "Used $SHOP_KEY" --file "$RIG_SCRATCH/log"'
    )
    builder.keys("-l", KEY)
    until(lambda: "[secret SHOP_KEY]" in builder.screen())
    (proof,) = world.json("proof", "list", row)
    shown = [world.rig(*words.split()).stdout for words in ("transcript builder", "events", "asks")]
    with open(proof["files"][0]) as attached:
        for text in (*shown, proof["summary"], attached.read()):
            assert ("[secret SHOP_KEY]" in text, KEY in text) == (True, False)
    world.rig("secret", "remove", "SHOP_KEY")
    kept = [path for path in world.state.rglob("*") if path.is_file() and path.parent.name != "scratch"]
    assert [path for path in kept if path.exists() and KEY.encode() in path.read_bytes()] == []


def test_a_secret_is_masked_when_a_screen_wraps_it_or_shows_one_of_its_lines(tmp_path):
    (tmp_path / "A").write_text(KEY)
    (tmp_path / "PEM").write_text("first-line-of-the-key\nsecond-line-of-the-key")
    assert secrets.mask(tmp_path, f"│ x {KEY[:9]} │\n│ {KEY[9:]} y") == "│ x [secret A]\n y"
    assert secrets.mask(tmp_path, "2: second-line-of-the-key") == "2: [secret PEM]"


def test_a_sandboxed_seat_hands_in_a_row_and_sees_nothing_else_of_the_users(world):
    world.env |= {"CLOUD_TOKEN": "canary-variable", "COLOUR": "blue"}
    (world.home / "diary").write_text("canary-home")
    (world.repo / ".env").write_text("canary-checkout")
    members = BUILDER | {"runtime": "scripted", "sandbox": True}, REVIEWER | {"runtime": "scripted"}
    world.rig("up", world.team_file(*members))
    other = Seat(world, "dev-reviewer@shop").worktree / ".env"
    other.write_text("canary-seat")
    script = f"""exec >seen 2>&1; set +e
cat {other} ~/diary {world.repo}/.env /proc/*/root{world.home}/diary; env; ls $RIG_HOME/store.db
[ -w /etc/hostname ] && echo wrote /etc/hostname
rig transcript --row 1 >/dev/null && echo can read the record
touch $(dirname $(command -v pip))/installed && echo can install
tmux -S {world.root}/tmux ls; rig proof add 1 --kind x --verdict pass --summary x --file {world.home}/diary; true"""
    world.rig("wait", world.create("Look around", "--body", f"```scripted-build\n{script}\n```"), "--timeout", "60s")
    seen = world.on_trunk("seen")
    assert all(
        text in seen
        for text in (
            "COLOUR=blue",
            "can install",
            "can read the record",
            "store.db': No such file",
            "is outside your worktree",
        )
    )
    assert not any(text in seen for text in ("canary-", "wrote /", "dev-reviewer@shop:"))
    assert world.git("log", "-1", "--format=%an", "main^2") == "Tester"


def test_wrap_goes_before_the_command_and_a_missing_sandbox_is_refused(world):
    (seat,) = world.up(BUILDER | {"wrap": "env 'WRAPPED=in {{ worktree }}'"})
    assert seat.env["WRAPPED"] == f"in {seat.worktree}"
    world.install("bwrap", None)
    assert "needs bubblewrap" in world.refusal("up", world.team_file(BUILDER | {"sandbox": True}))


@pytest.mark.parametrize("folder", [".git/hooks", ".githooks"])
def test_git_hooks_stop_a_seat_and_chain_to_those_already_there(world, folder):
    for name in ("pre-commit", "pre-push", "commit-msg"):
        hook = world.repo / folder / name
        hook.parent.mkdir(exist_ok=True)
        reads = " $(cut -d' ' -f3)" * (name == "pre-push")
        hook.write_text(f'#!/bin/sh\necho $(basename "$0"){reads} >>{world.root}/ran\n[ ! -e {world.root}/veto ]\n')
        hook.chmod(0o755)
    if folder == ".githooks":
        world.git("config", "core.hooksPath", folder)
    remote = world.root / "remote"
    world.git("init", "-q", "--bare", remote)
    world.rig("init", "--hooks")
    world.rig("init", "--hooks")
    seat = world.env | {"RIG_LAUNCH_ID": "1", "RIG_TRUNK": "main"}
    commit = ("git", "commit", "--allow-empty", "-m", "More")
    assert "a seat may not" in world.run(*commit, env=seat, status=1).stderr
    assert "a seat may not" in world.run("git", "push", remote, "main", env=seat, status=1).stderr
    world.run("git", "push", remote, "main:other", env=seat)
    world.run(*commit)
    assert (world.root / "ran").read_text() == "pre-push refs/heads/other\npre-commit\ncommit-msg\n"
    (world.root / "veto").touch()
    world.run(*commit, status=1)


def test_a_slip_of_the_guards_own_lets_the_command_through_and_is_recorded(desk, mocker):
    team = desk()
    folder = team.context.home.seat("dev-builder@shop")
    seat = team.context.seat("dev-builder@shop")
    rules = {"tools": {"sh": {"command": "command"}}, "policy": guard_policy.policy(team.context, team.rig, seat)}
    (folder / "spool").mkdir(parents=True, exist_ok=True)
    (folder / "guard.json").write_text(json.dumps(rules))
    for error in (IndexError(KEY), UnreadableError()):
        mocker.patch("supervisor.guard.shell.Shell.script", side_effect=error)
        mocker.patch("sys.stdin", buffer=io.BytesIO(b'{"tool_name": "sh", "tool_input": "ls"}'))
        hook.main(str(folder))
    hooks.drain(team.store, seat, spool.items(folder / "spool"))
    ((kind, data),) = [(event.type, event.data) for event in team.events("guard.*")]
    assert (kind, data["what"], data["reason"].split()[0], KEY in str(data)) == (
        "guard.failed",
        "ls",
        "IndexError",
        False,
    )
