import pytest

from tests.support.world import BUILDER, SPINNER, kill, running, until


def queue(world, name, *options):
    """A job that notes that it has started, and runs until it is let go."""
    script = f"echo {name} $$ >>$HOME/started; until test -e $HOME/{name}; do sleep 0.05; done"
    job = world.spawn("heavy", *options, "--", "sh", "-c", script)
    until(lambda: any(f"echo {name} " in one["command"] for one in world.json("heavy")))
    return job


def started(world, count):
    path = world.home / "started"
    until(lambda: path.exists() and len(path.read_text().splitlines()) >= count)
    return dict(map(str.split, path.read_text().splitlines()))


@pytest.mark.slow
def test_jobs_take_turns_urgent_ones_first_and_a_dead_holder_loses_no_slot(world):
    world.up(BUILDER, heavy=1)
    jobs = [queue(world, *words) for words in (["first"], ["gone"], ["second"], ["urgent", "--priority", "urgent"])]
    assert [job["state"] for job in world.json("heavy")] == ["active", "queued", "queued", "queued"]
    jobs[1].kill()
    jobs[0].kill()
    assert list(started(world, 1)) == ["first"]
    kill(int(started(world, 1)["first"]))
    for name in ("urgent", "second"):
        (world.home / name).touch()
    assert [job.communicate() and job.returncode for job in jobs] == [-9, -9, 0, 0]
    assert (list(started(world, 3)), world.json("heavy")) == (["first", "urgent", "second"], [])


@pytest.mark.slow
def test_a_full_class_holds_up_only_its_own(world):
    world.up(BUILDER, heavy={"slots": 2, "classes": {"build": 1}})
    jobs = [queue(world, "a", "--class", "build"), queue(world, "b", "--class", "build"), queue(world, "c")]
    assert list(started(world, 2)) == ["a", "c"]
    for name, job in zip("abc", jobs, strict=True):
        (world.home / name).touch()
        job.communicate()


def test_a_job_keeps_its_status_can_nest_and_is_ended_at_its_limit(world):
    world.rig("heavy", "--", *[world.rig_program, "heavy", "--"] * 3, "sh", "-c", "exit 7", status=7)
    done = world.rig("heavy", "--timeout", "1s", "--", "sh", "-c", "setsid sleep 600 & echo $!; wait", status=3)
    assert not running(int(done.stdout))
    assert "nonesuch" in world.refusal("heavy", "--", "nonesuch")
    assert world.json("heavy") == []


@pytest.mark.slow
def test_the_check_and_a_seat_wait_in_the_same_queue_and_the_seat_is_not_stuck(world):
    builder, reviewer = world.up(check="true", heavy=1)
    hog = queue(world, "hog")
    row = world.create()
    builder.build(row)
    until(lambda: [job["class"] for job in world.json("heavy")] == ["default", "check"])
    own = world.env
    world.env = builder.env
    waiter = queue(world, "mine")
    world.env = own
    builder.act(banner=SPINNER)
    builder.becomes("working", "waits for a slot")
    world.limit(stuck_after=1)
    world.refusal("wait", "builder", "--state", "stuck", "--timeout", "3s", status=3)
    world.limit(stuck_after=900)
    assert world.on_trunk("change.txt") is None
    for name, job in (("hog", hog), ("mine", waiter)):
        (world.home / name).touch()
        job.communicate()
    reviewer.approve(row)
    world.row_becomes(row, state="done")
