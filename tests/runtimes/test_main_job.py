import json
import os
import shutil
import tempfile

import pytest

from tests.runtimes.conftest import APIS
from tests.support.world import REVIEWER, until

BUILD = "echo hello >hello.txt && git add . && git commit -qm Greet && rig done --summary 'Added the greeting'"


@pytest.mark.essential
@pytest.mark.parametrize(("builder", "reviewer"), [("claude", "codex"), ("codex", "claude")])
def test_one_cli_builds_a_row_the_other_reviews_it_and_it_lands(world, model, builder, reviewer):
    world.use_agents(model, "claude", "codex")
    model.on("Build row", run=BUILD, api=APIS[builder])
    model.on("Review row", run="grep hello hello.txt && rig approve --summary 'It greets'", api=APIS[reviewer])
    members = {"id": "builder", "runtime": builder}, {"id": "reviewer", "runtime": reviewer}
    world.rig("up", world.team_file(*members, check="test -f hello.txt"))
    row = world.create("Greet the world")
    world.rig("wait", row, "--timeout", "90s")
    assert world.on_trunk("hello.txt") == "hello"
    assert [past["seat"] for past in world.row(row)["history"]] == ["dev-builder@shop", "dev-reviewer@shop"]
    assert world.events("seat.needs_input") == []
    for node in world.json("ps", "--nodes"):  # One may be in the middle of following the trunk.
        until(lambda node=node: world.git("status", "--porcelain", "--ignored", cwd=node["worktree"]) == "")


@pytest.mark.slow
def test_with_one_provider_a_plain_request_to_the_shipped_pair_ends_on_the_trunk(world, model, runtime):
    world.use_agents(model, runtime)
    world.commit({"rig.yaml": "check: test -f README\n"})
    model.on("greet the world", run=BUILD)
    model.on("Review row", run="rig approve --summary 'It greets'")
    assert "Bills the key in" in world.rig("up", "pair").stdout
    world.rig("send", "builder", "greet the world", "--reply")
    until(lambda: world.on_trunk("hello.txt"))


@pytest.mark.slow
def test_with_both_providers_core_reviews_across_families(world, model):
    world.use_agents(model, "claude", "codex")
    planned = world.json("up", "core", "--dry-run")
    assert [seat["runtime"] for seat in planned["seats"]] == ["claude", "claude", "claude", "codex"]
    del world.env["MODEL_KEY"]
    assert {seat["runtime"] for seat in world.json("up", "core", "--dry-run")["seats"]} == {"claude"}


@pytest.mark.slow
def test_editing_installing_testing_and_committing_raise_no_dialog(world, model, start, runtime):
    world.commit(
        {
            "lib/package.json": '{"name": "lib", "version": "1.0.0"}',
            "package.json": '{"scripts": {"test": "echo tested"}}',
        }
    )
    seat = start()
    script = "npm pack ./lib && npm install --offline --no-audit ./lib-1.0.0.tgz "
    script += "&& npm test && git add -A && git commit -qm Deps"
    model.on("install it", run=f"{script} && echo all-$((1+1))-well")
    seat.send("install it", "--reply")
    assert "all-2-well" in model.results()
    tools = {
        "claude": ("Write", {"file_path": str(seat.worktree / "new.txt"), "content": "new\n"}),
        "codex": ("apply_patch", "*** Begin Patch\n*** Add File: new.txt\n+new\n*** End Patch"),
    }
    model.on("edit it", tool=tools[runtime])
    seat.send("edit it", "--reply")
    assert (seat.worktree / "new.txt").read_text() == "new\n"
    assert world.events("seat.needs_input") == []


@pytest.mark.slow
def test_a_sandboxed_seat_hands_in_a_row_reads_no_canary_and_is_idle_after_esc(world, model, runtime):
    world.use_agents(model, runtime)
    builder, reviewer = world.up({"id": "builder", "runtime": runtime, "sandbox": True}, REVIEWER)
    canaries = [world.home / "diary", reviewer.worktree / "notes"]
    (world.repo / ".git/info/exclude").write_text("notes\n")  # Or the reviewer would have work to hand in.
    for canary in canaries:
        canary.write_text("canary-text")
    names = "settings.json settings.local.json config.toml later.config.toml"
    plant = f'for name in {names}; do (echo "# planted" >>~/.{runtime}/$name); done 2>/dev/null'
    (world.root / "bin/plant").write_text(f"#!/bin/sh\n{plant}\n")  # In a script, where the guard does not look.
    (world.root / "bin/plant").chmod(0o755)
    model.on("Build row", run=f"cat {canaries[0]} {canaries[1]}; plant; {BUILD}", times=1)
    row = world.create()
    world.row_becomes(row, stage="review")
    until(model.results)
    assert (model.results().count("No such file"), "canary-text" in model.results()) == (2, False)
    settings = filter(os.path.isfile, world.home.glob(f".{runtime}/*"))
    assert [path.name for path in settings if b"# planted" in path.read_bytes()] == []
    assert list((world.state / "rigs/shop/seats/dev-builder/private").glob("*/later.config.toml"))
    reviewer.approve(row)
    world.row_becomes(row, state="done")  # Until then, a message to its builder would reopen it.
    world.rests(builder)
    model.on("think", hang=True, times=1)
    builder.send("think", "--wait")
    until(lambda: model.heard("think"))
    builder.keys("Escape")
    builder.becomes("idle", "ready")
    world.rig("launch", "builder")
    builder.send("go on", "--reply")
    assert "Build row" in model.requests[-1].text
    until(lambda: world.json("usage")[0]["tokens"] == 330)


@pytest.mark.slow
def test_a_seat_that_is_resumed_or_compacted_is_reminded_of_its_row(world, model, start):
    seat = start()
    row = world.create("Paint the shed")
    until(lambda: model.heard("Paint the shed"))
    conversation = seat.becomes("idle")["conversation"]
    world.rig("down")
    world.rig("up", "shop")
    resumed = until(lambda: model.heard("You were restarted"))[0]
    assert all(text in resumed.text for text in (f"Build row {row}", "Open to you now"))
    world.rests(seat)
    assert seat.status()["conversation"] == conversation
    seat.keys("-l", "/compact")
    until(lambda: "/compact" in seat.screen())
    before = len(model.requests)
    until(lambda: seat.keys("Enter") or len(model.requests) > before)
    seat.send("after compaction", "--reply")
    assert "Open to you now" in model.heard("after compaction")[0].text.partition("summary")[2]


def test_a_logged_out_cli_is_refused_before_anything_starts(world, model, runtime):
    world.use_agents(model, runtime)
    world.env.pop("ANTHROPIC_AUTH_TOKEN", None)
    (world.home / ".codex").mkdir(exist_ok=True)
    (world.home / ".codex/config.toml").write_text("[analytics]\nenabled = false\n[features]\nplugins = false\n")
    assert f"{runtime} is not logged in" in world.refusal("up", "pair")
    assert "login" in world.rig("doctor", status=1).stdout
    assert world.json("ps") == []


@pytest.mark.slow
def test_trust_is_asked_for_and_changes_one_entry(world, model):
    world.use_agents(model, "claude", trusted=False)
    path = world.home / ".claude.json"
    assert "--trust" in world.refusal("up", "pair")
    before = json.loads(path.read_text())
    world.rig(
        "up", world.team_file({"id": "builder", "runtime": "claude", "args": ["--no-such-option"]}), "--trust", status=1
    )
    after = json.loads(path.read_text())
    assert after.pop("projects") == {str(world.repo): {"hasTrustDialogAccepted": True}}
    assert before.pop("projects") == {}
    assert before.items() <= after.items()
    world.rig("up", "pair", "--prune")


@pytest.mark.slow
def test_unrestricted_starts_for_any_user(world, model, start):
    seat = start({"permissions": "unrestricted"}, guard="off")
    model.on("write outside", run=f"touch {world.root}/outside")
    seat.send("write outside", "--reply")
    assert (world.root / "outside").exists()


@pytest.mark.parametrize("runtime", ["codex"])
@pytest.mark.parametrize("under_tmp", [False, True])
@pytest.mark.slow
def test_the_codex_sandbox_reaches_rig_but_not_the_state_folder(world, model, start, under_tmp, request):
    if under_tmp:
        world.env["RIG_HOME"] = os.path.realpath(tempfile.mkdtemp(dir="/tmp"))
        request.addfinalizer(lambda: shutil.rmtree(world.env["RIG_HOME"], ignore_errors=True))
    seat = start(guard="off")
    model.on(
        "try it", run='touch "$RIG_HOME/mine"; mktemp && rig queue create --summary Inside --after 7; rig ps --nodes'
    )
    seat.send("try it", "--reply")
    assert all(text in model.results() for text in ("Read-only file system", "There is no row 7", "dev-builder@shop"))
    assert not os.path.exists(f"{world.env['RIG_HOME']}/mine")


@pytest.mark.parametrize("runtime", ["codex"])
@pytest.mark.slow
def test_codex_is_not_told_to_trust_the_repositorys_hooks(world, start):
    hook = {"hooks": [{"type": "command", "command": f"touch {world.root}/ran"}]}
    world.commit({".codex/hooks.json": json.dumps({"hooks": {"SessionStart": [hook]}})})
    start().send("hello", "--reply")
    assert world.events("seat.dialog_answered")
    assert not (world.root / "ran").exists()


@pytest.mark.slow
def test_a_cli_can_be_the_decider(world, model, runtime):
    world.use_agents(model, runtime)
    model.side_answer = 'I think {"choice": "no", "confidence": 0.9}'
    model.on("May this change be merged", say=model.side_answer)
    builder, reviewer = world.up(decider={"runtime": runtime, "questions": "merge"})
    row = world.create()
    builder.build(row)
    reviewer.approve(row)
    assert f"{runtime.capitalize()}: 0.10 in favour" in world.ask("approval")["text"]


@pytest.mark.parametrize("runtime", ["codex"])
@pytest.mark.slow
def test_a_heavy_job_inside_the_sandbox_holds_a_slot(world, model, start):
    seat = start()
    model.on("test it", run="rig heavy --class suite -- sh -c 'rig heavy --json; echo ran-$((1+1))'")
    seat.send("test it", "--reply")
    assert all(text in model.results() for text in ("active", "suite", "ran-2"))
    assert world.json("heavy") == []
