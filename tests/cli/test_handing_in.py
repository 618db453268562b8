"""The supervisor runs `rig done` and the verdicts while it answers. Otherwise the command itself does."""

from tests.support.world import BUILDER, REVIEWER, kill


def test_the_supervisor_finishes_a_stage_and_its_refusal_is_the_commands(world):
    builder, reviewer = world.up(BUILDER, REVIEWER)
    row = world.create()
    builder.holds(row, "build")
    assert "draft.txt" in builder.sh("touch draft.txt; rig done --summary Built", status=1)
    output = builder.sh("git add draft.txt; git commit -qm Draft; rig done --summary Built")
    assert f"Row {row} is now at review" in output
    reviewer.holds(row, "review")
    imports = reviewer.sh(f"PYTHONPROFILEIMPORTTIME=1 {world.rig_program} approve --summary 'Read and tried it'")
    assert "supervisor.host.spool" in imports
    assert "supervisor.store" not in imports
    world.row_becomes(row, state="done")


def test_a_stage_is_finished_once_while_the_supervisor_hangs_or_is_down(world):
    builder, reviewer = world.up(BUILDER, REVIEWER)
    row = world.create()
    builder.holds(row, "build")
    builder.commit("change.txt", "change")
    with world.supervisor_stilled():
        done = world.run(world.rig_program, "done", "--summary", "Built", cwd=builder.env["PWD"], env=builder.env)
        assert f"Row {row} is now at review" in done.stdout
        assert not list(world.state.glob("rigs/*/seats/*/spool/*.call"))
    reviewer.holds(row, "review")
    kill(world.supervisor())
    approve = (world.rig_program, "approve", "--summary", "Read and tried it")
    assert f"Row {row} is now at land" in world.run(*approve, env=reviewer.env).stdout
    assert len(world.events("row.advanced")) == 2
