"""Proofs, locked tests, risk and overrides, through the command line."""

from pathlib import Path

import pytest

from tests.support.world import BUILDER, REVIEWER, Puppet, until

RUN_TESTS = "for test in *.test; do test ! -e $test || sh $test || exit 1; done"


@pytest.mark.slow
def test_a_proof_is_bound_to_its_commit_keeps_its_files_and_a_new_head_shows_what_changed(world):
    builder, reviewer = world.up()
    row = world.create()
    builder.build(row, "a", "first")
    reviewer.holds(row, "review")
    for kind in ("review", "check"):
        builder.sh(f"rig proof add {row} --kind {kind} --verdict pass --summary Mine", status=1)
    reviewer.sh(
        f"echo 40ms >$HOME/t; rig proof add {row} --kind Speed --verdict fail --summary Slow --file $HOME/t; rm $HOME/t"
    )
    world.rig("proof", "add", row, "--kind", "speed", "--verdict", "pass", "--summary", "Fast enough")
    proof = world.json("proof", "list", row)[0]
    assert (proof["commit"], proof["by"], proof["family"]) == (world.row(row)["head"], reviewer.name, "south")
    assert (Path(proof["files"][0]).read_text(), world.shut(row)["proofs"]) == ("40ms\n", "fail")
    reviewer.sh(f"rig proof add {row} --kind review --verdict fail --summary 'Too slow'")
    builder.build(row, "a", "second")
    assert "-first\n+second" in reviewer.hears("Since the last verdict")
    assert not any(proof["current"] for proof in world.json("proof", "list", row))
    assert set(world.shut(row)) == {"review", "conflict"}


@pytest.mark.slow
def test_a_features_tests_must_fail_first_are_locked_and_come_from_another_family(world):
    testers = [
        {"id": name, "role": "test-author", "family": family} for name, family in (("kin", "north"), ("far", "south"))
    ]
    builder, _, tester, qa, reviewer = world.up(
        BUILDER, *testers, REVIEWER | {"id": "qa", "role": "qa"}, REVIEWER, check=RUN_TESTS
    )
    row = world.create("Greet", "--flow", "feature")
    tester.holds(row, "tests")
    tester.commit("greet.test", "true", then="rig done --summary Tests")
    tester.hears("prove nothing yet")
    assert builder.prompts() == []
    tester.commit("greet.test", "test -e greeting", then="rig done --summary Tests")
    builder.holds(row, "build")
    assert "locked" in builder.hears("greet.test")
    assert "Nothing but" in builder.sh("rig done --summary x", status=1)
    builder.commit("greet.test", "true")
    assert "- greet.test: it is changed" in builder.sh("rig done --summary x", status=1)
    builder.sh("git reset -q --hard HEAD^")
    builder.build(row, "greeting")
    qa.holds(row, "qa")
    assert world.shut(row).keys() == {"qa", "review", "conflict"}
    qa.sh("rig approve --summary 'It greets'")
    reviewer.approve(row)
    world.row_becomes(row, state="done")
    world.rig("gate", row)


@pytest.mark.slow
def test_a_risky_change_needs_a_note_and_the_human_unless_it_has_a_standing_approval(world):
    builder, reviewer = world.up(land={"risky": ["auth/"]})

    def hand_in(row, text):
        builder.holds(row, "build")
        builder.commit("src/Auth/login", text, then="rig done --summary x --blast-radius 'Every sign-in'")
        reviewer.approve(row)

    row = world.create()
    builder.holds(row, "build")
    builder.commit("src/Auth/login", "zero")
    assert "--blast-radius" in builder.sh("rig done --summary x", status=1)
    hand_in(row, "one")
    ask = world.ask("approval")
    assert ("Every sign-in" in ask["text"], world.on_trunk("src/Auth/login")) == (True, None)
    world.refusal("answer", ask["id"], "approve", env=reviewer.env)
    world.refusal("answer", ask["id"], "hmm", status=2)
    world.rig("answer", ask["id"], "No, hash it first")
    builder.hears("hash it first")
    hand_in(row, "two")
    world.rig("answer", world.ask("approval")["id"], "always")
    world.row_becomes(row, state="done")
    row = world.create()
    hand_in(row, "three")
    world.row_becomes(row, state="done")
    world.rig("approvals", "remove", world.json("approvals", "list")[0]["id"])
    row = world.create()
    hand_in(row, "four")
    world.ask("approval")
    world.rig("approvals", "add", "--path", "src/", "--until", "1h", "--reason", "Tonight")
    world.row_becomes(row, state="done")


def test_up_says_what_is_risky_and_which_independence_applies(world):
    shown = world.rig("up", "pair", "--runtime", "scripted", "--dry-run").stdout
    assert all(text in shown for text in ("migrations/", "/rig.yaml", "no reviewer of another family"))


@pytest.mark.slow
def test_only_the_human_grants_an_override_for_one_gate_on_one_commit(world):
    builder, reviewer = world.up(check="true")
    row = world.create("Docs", "--scope", "docs/")
    builder.holds(row, "build")
    builder.commit("stray", "1")
    assert "cannot be overridden" in world.refusal("gate", row, "--override", "check", "--reason", "Hurry")
    world.refusal("gate", row, "--override", "scope", status=2)
    request = f"rig gate {row} --override scope --reason 'It is needed'"
    builder.sh(f"{request}; ! rig done --summary x")
    world.rig("answer", world.ask("override")["id"], "grant")
    builder.commit("stray", "2", then=f"! rig done --summary x; {request}")
    world.rig("answer", world.ask("override")["id"], "yes")
    builder.sh("rig done --summary x")
    reviewer.holds(row, "review")
    reviewer.sh("rig reject --reason other --summary 'I dislike it'")
    builder.hears("I dislike it")
    world.rig("gate", row, "--override", "review", "--reason", "I have read it")
    world.row_becomes(row, state="done")
    builder.hears("go on as it was")
    reasons = {gate["gate"]: gate["reason"] for gate in world.json("gate", row)}
    assert (reasons["scope"], reasons["review"]) == (
        "overridden by human: It is needed",
        "overridden by human: I have read it",
    )
    assert "Rig-Override: review" in world.git("log", "-1")


@pytest.mark.slow
def test_a_seat_whose_commits_another_row_has_taken_in_does_not_review_them(world):
    builder, reviewer = world.up()
    reviewer.holds(world.create("Its own", "--flow", "task", "--destination", "reviewer"), "work")
    reviewer.commit("theirs", "x")
    world.rig("queue", "cancel", 1)
    row = world.create()
    builder.holds(row, "build")
    builder.sh("git merge -q rig/shop/row/1")
    builder.build(row)
    world.row_becomes(row, "one of its authors", authors=[reviewer.name, builder.name])


@pytest.mark.slow
def test_a_mission_is_witnessed_at_its_end_and_a_broken_promise_becomes_a_row(world):
    builder, reviewer = world.up(witness={"url": "http://shop.invalid"})
    first = world.create("First", "--mission", "m")
    builder.build(first)
    reviewer.approve(first)
    witness = Puppet(world, "witness-2@shop")
    assert all(text in witness.hears("row 2") for text in ("http://shop.invalid", "- Row 1: First"))
    assert (witness.worktree / "change.txt").exists()
    witness.sh("rig queue create --after 1 --summary 'A dead button' --problem-file - <<'EOF'\nPress `Go`\nEOF")
    witness.sh("rig done --outcome fail --summary 'The button does nothing'")
    builder.holds(3, "build")
    assert (world.row(3)["mission"], "> Press `Go`" in world.row(3)["body"]) == ("m", True)
    (proof,) = world.json("proof", "list", 2)
    assert (proof["verdict"], proof["commit"]) == ("fail", world.git("rev-parse", "main"))
    until(lambda: len(world.json("ps", "--nodes")) == 2)
