"""Landing in a checkout whose disk ignores case, as a Mac's does."""

import os
from unittest import mock

import pytest

from supervisor.host.git import advancing
from supervisor.host.git.repository import Git
from tests.support import disks

BEFORE = {"README.md": "read me\n", "Docs/guide": "guide\n", "Notes": "notes\n", ".gitignore": "*.log\n"}
RENAMES = {
    "a file": ("git mv README.md x; git mv x Readme.md", "Readme.md"),
    "a file, with an edit": ("git mv README.md x; echo more >>x; git mv x Readme.md", "Readme.md"),
    "a folder": ("git mv Docs x; git mv x docs", "docs/guide"),
    "a file to a folder": ("git mv Notes x; mkdir notes; git mv x notes/old", "notes/old"),
    "a folder to a file": ("git mv Docs/guide x; rm -rf Docs; git mv x docs", "docs"),
}


@pytest.fixture
def repo(world):
    with disks.ignoring_case(world.root / "disk"), mock.patch.dict(os.environ, world.env, clear=True):
        yield world.make_repo("disk/shop", BEFORE)


def prepare(world, repo, script):
    """Returns the function that lands it."""
    row = repo.with_name("row")
    world.git("worktree", "add", "-qb", "row", row, cwd=repo)
    world.run("sh", "-ec", f"{script}; git add -Af; git commit -qm Row", cwd=row)
    return lambda: advancing.advance(Git(repo), "main", *world.git("rev-parse", "main", "row", cwd=repo).split())


@pytest.mark.parametrize("rename", ["a file", *(pytest.param(one, marks=pytest.mark.slow) for one in [*RENAMES][1:])])
def test_a_change_of_case_alone_lands(world, repo, rename):
    script, path = RENAMES[rename]
    assert prepare(world, repo, script)()
    assert path in [str(found.relative_to(repo)) for found in repo.rglob("*")]
    assert world.git("status", "--porcelain", cwd=repo) == ""


@pytest.mark.parametrize(
    ("script", "mine"),
    [
        (RENAMES["a file"][0], "README.md"),
        (RENAMES["a folder to a file"][0], "Docs/run.log"),
        ("echo row >new.log", "NEW.log"),
    ],
)
def test_what_is_the_users_is_in_the_way_however_it_is_spelt(world, repo, script, mine):
    land = prepare(world, repo, script)
    (repo / mine).write_text("mine")
    with pytest.raises(advancing.InTheWay):
        land()
    assert (repo / mine).read_text() == "mine"


@pytest.mark.slow
def test_a_team_builds_reviews_and_lands_each_of_them_there(world, repo):
    world.repo = repo
    with disks.ignoring_case(world.state / "worktrees"):
        builder, reviewer = world.up()
        for script, path in (RENAMES["a file"], RENAMES["a folder"], RENAMES["a file to a folder"]):
            row = world.create()
            builder.holds(row, "build")
            builder.sh(f"{script}; git commit -qam Rename; rig done --summary Renamed")
            reviewer.approve(row)
            world.row_becomes(row, state="done")
            assert path in world.git("ls-files").split()
        assert world.git("status", "--porcelain") == ""
        assert world.events("work.salvaged") == []
        world.rig("down")
