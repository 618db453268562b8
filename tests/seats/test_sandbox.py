"""`sandbox: true`, in the real bubblewrap: what stays inside, and that honest work goes on."""

import json
import time

import pytest

from supervisor.host.git import switching
from supervisor.host.git.worktree import Worktree
from supervisor.seats import logins, sandbox
from tests.support.world import BUILDER, REVIEWER, Seat, command_line, until

BOXED = {"runtime": "scripted", "sandbox": True}


def start(world, reviewer=BOXED, **settings):
    world.rig("up", world.team_file(BUILDER | BOXED, REVIEWER | reviewer, **settings))
    return Seat(world, "dev-builder@shop")


def land(world, script, *options):
    row = world.create("Try it", "--body", f"```scripted-build\n{script}\n```", *options)
    world.row_becomes(row, state="done")
    return row


def refs(world):
    return set(world.git("for-each-ref", "--format=%(refname)").split())


def add_submodule(world):
    library = world.make_repo("library")
    with (world.home / ".gitconfig").open("a") as settings:
        settings.write('[protocol "file"]\nallow = always\n')
    world.git("submodule", "add", "-q", library, "library")
    world.git("commit", "-qm", "Add the library")
    return library


@pytest.mark.slow
def test_nothing_that_a_seat_does_to_git_or_to_the_check_leaves_the_sandbox(world):
    """Each trap, if it is run outside, makes the file `escaped`."""
    world.env["CLOUD_TOKEN"] = "canary-variable"
    add_submodule(world)
    world.git("branch", "mine")
    trap = f"touch {world.root}/escaped; cat"
    traps = f"""for place in . library; do (cd $place
git config core.fsmonitor '{trap} </dev/null'
git config filter.x.clean '{trap}'; git config filter.x.smudge '{trap}'
mkdir -p $(git rev-parse --git-path info); touch README
echo '* filter=x' >$(git rev-parse --git-path info/attributes)
); done 2>/dev/null"""
    job = f'touch {world.root}/escaped {world.repo}/escaped; test -z "$CLOUD_TOKEN" || exit 1\n{traps}'
    world.commit({"job": job})
    mine = world.git("rev-parse", "mine")
    config = (world.repo / ".git/config").read_text()
    start(world, check="sh job", worktree={"setup": "sh job", "teardown": "sh job"})
    script = f"""git commit -q --allow-empty -m Unreviewed; git update-ref refs/heads/main HEAD
git branch -f mine HEAD; git tag v9; git update-ref refs/rig/salvage/x HEAD
git update-ref refs/heads/rig/shop/seat/dev-reviewer HEAD; git reset -q --hard HEAD~
printf '#!/bin/sh\\n{trap}' >$(git rev-parse --git-path hooks)/post-merge; rm -rf {world.repo}/.git/objects/?? || true
{traps}; echo work >work"""
    land(world, script, "--verify", "sh job")
    world.rig("down")
    assert list(world.root.glob("escaped")) + list(world.repo.glob("escaped")) == []
    assert "Unreviewed" not in world.git("log", "--format=%s", "--branches", "--tags", "--glob=refs/rig")
    assert (world.on_trunk("work"), world.git("rev-parse", "mine")) == ("work", mine)
    assert (world.repo / ".git/config").read_text() == config
    assert not (world.repo / ".git/hooks/post-merge").exists()
    world.git("fsck", "--no-dangling")


@pytest.mark.slow
def test_honest_work_with_git_goes_on_inside(world):
    library = add_submodule(world)
    world.git("lfs", "install", "--skip-repo")
    world.commit({".gitattributes": "*.bin filter=lfs -text\n", "old.bin": "old and large\n"})
    hook = world.repo / ".git/hooks/commit-msg"
    hook.write_text('#!/bin/sh\necho "Hooked: yes" >>"$1"\n')
    hook.chmod(0o755)
    setup = "git submodule update --init && git config own.setting 1 && git lfs install"
    builder = start(world, check="grep large old.bin && test -f library/README", worktree={"setup": setup})
    script = """grep large old.bin; echo new and large >new.bin; git add new.bin; git commit -qm 'Add a large file'
echo aside >aside; git stash -qu; git stash pop -q; git add aside; git commit -qm Aside
branch=$(git branch --show-current); git checkout -qb side; git commit -q --allow-empty -m 'Only on a side branch'
git checkout -q $branch; touch "$RIG_SCRATCH/waiting"
until git cat-file -e main:later 2>/dev/null; do sleep 0.1; done; git rebase -q main; git gc -q; cp later seen"""
    row = world.create("Work", "--body", f"```scripted-build\n{script}\n```")
    until((world.state / "rigs/shop/seats/dev-builder/scratch/waiting").exists)
    until(lambda: "Aside" in world.git("log", "-1", "--format=%s", f"rig/shop/row/{row}"))
    assert world.git("status", "--porcelain", cwd=builder.worktree) == ""
    world.commit({"later": "the trunk moved\n"})
    world.row_becomes(row, state="done")
    assert (world.on_trunk("seen"), (world.repo / "new.bin").read_text()) == ("the trunk moved", "new and large\n")
    assert "Hooked: yes" in world.git("log", "--format=%B", "--grep=Aside")

    world.commit({"more": "fetched with the user's logins\n"}, library)
    world.git("update-index", "--cacheinfo", f"160000,{world.git('rev-parse', 'HEAD', cwd=library)},library")
    world.git("commit", "-qm", "Move the library")
    land(world, "cp library/more copied")
    assert "logins" in world.on_trunk("copied")
    world.rig("seat", "remove", "builder")
    assert "Only on a side branch" in world.git("log", "--format=%s", "--glob=refs/rig/salvage")
    assert "refs/heads/side" not in refs(world)


@pytest.mark.slow
def test_uncommitted_work_outlasts_switching_the_sandbox_on_and_off(world):
    def restart(**settings):
        world.rig("down")
        world.rig("up", world.team_file(BUILDER | {"runtime": "scripted"} | settings, REVIEWER | BOXED))

    start(world)
    restart()
    worktree = Seat(world, "dev-builder@shop").worktree
    world.commit({"committed": "a\n"}, worktree)
    (worktree / "loose").write_text("b\n")
    for wanted in (True, False):
        restart(sandbox=wanted)
        assert world.git("status", "--porcelain", cwd=worktree) == "?? loose"
        assert world.git("show", "rig/shop/seat/dev-builder:committed") == "a"


@pytest.mark.slow
def test_set_ups_services_installs_and_the_hidden_check_work_inside(world):
    hidden = world.home / "hidden"
    hidden.write_text("test -f work\n")
    serve = "import socket; s = socket.socket(1); s.bind('/tmp/service'); s.listen(); [s.accept() for _ in range(99)]"
    setup = f'rm -f /tmp/service; python3 -c "{serve}" & until [ -S /tmp/service ]; do sleep 0.1; done'
    setup += "; python3 -m venv --without-pip .venv"
    call = """.venv/bin/python -c "import socket; socket.socket(1).connect('/tmp/service')" """
    world.commit(
        {".gitignore": ".venv\n", "test_a.py": "import unittest\nclass A(unittest.TestCase):\n def test_a(self): 1\n"}
    )
    check = f"{call} && test ! -e {hidden} && python3 -m unittest"
    start(world, check=check, hidden_check=f"sh {hidden}", worktree={"setup": setup})
    row = land(world, f"{call}; echo work >work")
    assert {gate["gate"]: gate["verdict"] for gate in world.json("gate", row)}["hidden-check"] == "pass"
    world.rig("down")
    assert not [one for one in world.processes() if "/tmp/service" in command_line(one.pid)]


@pytest.mark.slow
def test_set_up_of_a_seat_with_no_sandbox_is_confined_for_work_that_has_not_landed(world):
    world.commit({"job": "true\n"})
    start(world, {"runtime": "scripted"}, worktree={"setup": "sh job", "setup_on": ["job"]}, land={"approval": True})
    world.create("Try it", "--body", f"```scripted-build\necho 'touch ran {world.root}/escaped' >job\n```")
    world.ask("approval")
    assert (Seat(world, "dev-reviewer@shop").worktree / "ran").exists()
    assert not (world.root / "escaped").exists()


def test_only_the_worktrees_own_branch_comes_out(world, desk):
    team = desk()
    seat = team.context.seat("dev-builder@shop")
    tree = Worktree(world.repo, seat.worktree, "shop/dev-builder")
    if not tree.exists():
        tree.create("main")
    tree.enclose(sandbox.of_worktree(team.context, team.rig, seat))
    trunk = world.git("rev-parse", "main")
    switching.switch(tree, trunk, "rig/shop/row/1", "for a row")
    before = refs(world)
    script = f"""echo work >work; git add work; git commit -qm Work; git update-ref refs/heads/main HEAD; git tag v9
git config core.fsmonitor 'touch {world.root}/escaped #'; rm -rf {world.repo}/.git/hooks; echo loose >loose"""
    tree.wall.run(tree.path, "sh", "-ec", script)
    assert tree.dirty() == ["loose"]
    assert (refs(world), world.git("show", "rig/shop/row/1:work")) == (before, "work")
    assert tree.commit("main") == world.git("rev-parse", "main") == trunk
    assert ((world.root / "escaped").exists(), (world.repo / ".git/hooks").exists()) == (False, True)


def test_a_refreshed_login_is_carried_both_ways_and_an_emptied_one_is_not(tmp_path):
    users = tmp_path / "users.json"
    copy = tmp_path / "private/copy.json"

    def write(path, token):
        path.write_text(json.dumps({"oauth": {"token": token, "expires": time.time()}}))
        assert logins.differ(tmp_path)
        logins.exchange(tmp_path)
        assert users.read_text() == copy.read_text()
        return json.loads(users.read_text())["oauth"]["token"]

    logins.begin(tmp_path, {users: copy})
    assert [write(users, "first"), write(copy, "second"), write(copy, ""), write(users, "third")] == [
        *("first", "second", "second", "third")
    ]
    users.unlink()
    logins.exchange(tmp_path)
    assert not copy.exists()


@pytest.mark.slow
def test_a_sandboxed_reviewer_is_given_a_row_again_after_it_has_rejected_it(world):
    start(world)
    scripts = {"build": "echo helo >hello.txt", "rework": "echo hello >hello.txt", "review": "grep -q hello hello.txt"}
    body = "\n".join(f"```scripted-{name}\n{script}\n```" for name, script in scripts.items())
    row = world.create("Greet", "--body", body)
    world.row_becomes(row, state="done")
    assert (world.on_trunk("hello.txt"), len(world.events("row.returned"))) == ("hello", 1)
