"""Moving the trunk under everything that a user may have going on in their checkout."""

import os
import shutil
from unittest import mock

import pytest

from supervisor.doctor import checkup
from supervisor.host.git import advancing
from supervisor.host.git.repository import Git
from supervisor.host.git.runner import GitError
from supervisor.model.errors import RigError
from supervisor.ops import up
from tests.support.world import until

BEFORE = {"notes": "one\ntwo\n", "other": "other\n", "folder/file": "file\n", "apart": "apart\n"}
BEFORE[".gitignore"] = "*.log\ndata\n"
ROW = "echo three >>notes; echo changed >other; git rm -qr folder; echo file >folder; ln -s notes data; echo n >new.log"
OWN_COMMIT = "git switch -qc side; echo side >apart; git commit -qam Side; git switch -q main"


@pytest.fixture
def prepare(world, monkeypatch):
    """Makes a row from a script, and returns the function that lands it."""
    monkeypatch.setattr(advancing, "LOCK_PATIENCE", 0, raising=False)

    def make(script=ROW):
        world.git("worktree", "add", "-qb", "row", world.root / "row")
        world.run("sh", "-ec", f"{script}; git add -Af; git commit -qm Row", cwd=world.root / "row")
        return lambda: advancing.advance(Git(world.repo), "main", *world.git("rev-parse", "main", "row").split())

    world.commit(BEFORE)
    with mock.patch.dict(os.environ, world.env, clear=True):
        yield make


def everything(world):
    paths = [path for path in world.repo.rglob("*") if ".git" not in path.parts and path.is_file()]
    return {path: path.read_bytes() for path in paths}, world.git("ls-files", "-sv"), world.git("rev-parse", "main")


@pytest.mark.parametrize(
    ("habit", "reason"),
    [
        ("echo one >notes; rm other", "in the way: notes, other."),
        ("echo mine >notes; git add notes; git show HEAD:notes >notes", "in the way: notes."),
        ("git update-index --assume-unchanged notes other; echo mine >notes; rm other", "in the way: notes, other."),
        ("git update-index --skip-worktree notes; echo mine >notes", "in the way: notes."),
        ("mkdir data; echo mine >data/results", "in the way: data/."),
        ("echo mine >new.log", "in the way: new.log."),
        ("echo mine >folder/run.log", "in the way: folder/."),
        ("git sparse-checkout set none; mkdir folder; echo mine >folder/file", "in the way: folder/file."),
        (f"{OWN_COMMIT}; git merge --no-ff --no-commit side", "a merge is in progress"),
        ("git cherry-pick HEAD || :", "a cherry-pick is in progress"),
        ("git bisect start", "a bisect is in progress"),
        ("GIT_SEQUENCE_EDITOR='sed -i s/pick/edit/' git rebase -qi HEAD^", "is being rebased"),
        ("git worktree add -qf ../twin main", "Switch all but one"),
    ],
)
def test_a_landing_waits_for_what_is_the_users_and_names_it(world, prepare, habit, reason):
    land = prepare()
    world.run("sh", "-ec", habit)
    before = everything(world)
    with pytest.raises(advancing.InTheWay, match=reason):
        land()
    assert everything(world) == before


@pytest.mark.parametrize(
    "habit",
    [
        "echo staged >apart; git add apart; echo mine >apart; echo mine >untracked; mkdir data",
        "git update-index --assume-unchanged notes; git update-index --skip-worktree other",
        "git sparse-checkout set none",
    ],
)
def test_a_landing_goes_past_what_it_does_not_touch(world, prepare, habit):
    land = prepare()
    world.run("sh", "-ec", habit)
    before = world.git("status", "--porcelain")
    assert land()
    assert (world.git("status", "--porcelain"), (world.repo / "notes").read_text()) == (before, "one\ntwo\nthree\n")


@pytest.fixture
def just_before(world):
    """Runs a script of the user's between rig's last look and its command."""

    def arrange(command, script):
        real = shutil.which("git", path=os.defpath)
        once = world.root / "once"
        once.touch()
        wrapper = world.root / "git"
        wrapper.write_text(
            f'#!/bin/sh\n[ -e {once} ] && case "$*" in *"{command}"*)\n'
            f"rm {once}; (unset GIT_REFLOG_ACTION; {script});; esac\n"
            f'exec {real} "$@"\n'
        )
        wrapper.chmod(0o755)
        world.install("git", wrapper)

    return arrange


def test_the_users_lock_stays_and_so_do_the_edits_made_after_meeting_it(world, prepare, just_before):
    land = prepare()
    lock = world.repo / ".git/index.lock"
    just_before("--ff-only", f"touch {lock}")
    with pytest.raises(GitError, match=r"index\.lock"):
        land()
    (world.repo / "notes").write_text("one\n")
    (world.repo / "other").unlink()
    with mock.patch("time.time", return_value=lock.stat().st_mtime + 86400):
        with pytest.raises(advancing.InTheWay, match=f"delete {lock}"):
            land()
        lock.unlink()
        with pytest.raises(advancing.InTheWay, match="in the way: notes, other"):
            land()
    assert (world.repo / "notes").read_text() == "one\n"


def test_a_file_that_is_emptied_at_the_last_moment_stays_so(world, prepare, just_before):
    land = prepare()
    just_before("--ff-only", ": >notes")
    for _ in range(2):
        with pytest.raises(GitError, match="notes"):
            land()
    assert (world.repo / "notes").read_text() == ""


def test_a_branch_that_is_switched_to_at_the_last_moment_does_not_get_the_row(world, prepare, just_before):
    land = prepare()
    old = world.git("rev-parse", "main")
    just_before("--ff-only", "git switch -qc topic; echo mine >apart")
    assert not land()
    assert land()
    assert (world.git("rev-parse", "topic"), world.git("status", "--porcelain")) == (old, "M apart")


def test_the_trunk_does_not_move_under_a_checkout_that_took_it_at_the_last_moment(world, prepare, just_before):
    land = prepare()
    world.git("switch", "-qc", "topic")
    just_before("update-ref", "git switch -q main")
    assert not land()
    assert land()
    assert world.git("status", "--porcelain") == ""


def test_a_worktree_whose_folder_is_gone_lets_go_of_the_trunk(world, prepare):
    land = prepare()
    world.git("switch", "-qc", "topic")
    world.git("worktree", "add", "-q", world.root / "trunk", "main")
    (world.root / "trunk").rename(world.root / "elsewhere")
    assert land()
    assert world.git("status", "--porcelain", cwd=world.root / "elsewhere") == ""
    world.git("switch", "-q", "main")


def test_a_bare_repository_with_worktrees_in_its_folder_is_no_fault(world, prepare):
    prepare()
    world.git("clone", "-q", "--bare", world.repo, world.root / "bare/.git")
    git = Git(world.root / "bare")
    git.run("worktree", "add", "main", "main")
    assert advancing.advance(git, "main", git.tip("main"), git.tip("row"))
    assert (git.path / "main/new.log").exists()


@pytest.mark.parametrize("edited", [False, True])
def test_a_submodule_follows_unless_the_user_has_work_in_it(world, prepare, edited):
    library = world.make_repo("library", {"value": "old\n"})
    world.git("config", "--global", "protocol.file.allow", "always")
    world.run("sh", "-ec", f"git submodule add -q {library} lib; git commit -qm Lib; git -C lib switch -q --detach")
    world.commit({"value": "new\n"}, library)
    land = prepare("git submodule update -q --init --remote")
    if edited:
        (world.repo / "lib/value").write_text("mine\n")
    assert land()
    assert (world.repo / "lib/value").read_text() == ("mine\n" if edited else "new\n")
    world.git("cat-file", "-e", world.git("rev-parse", "main:lib"), cwd=world.repo / "lib")


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
def test_a_large_file_arrives_as_itself(world, prepare):
    world.run("sh", "-ec", "git lfs install; git lfs track '*.bin'; git add -A; git commit -qm Track")
    assert prepare("echo picture >new.bin")()
    assert ((world.repo / "new.bin").read_text(), world.git("status", "--porcelain")) == ("picture\n", "")


@pytest.mark.parametrize("setting", ["core.bare true", "core.worktree {root}/home", "core.worktree {root}/long/gone"])
def test_a_config_that_hides_the_checkout_stops_landing_until_the_command_is_run(world, desk, setting):
    team = desk()
    team.ready([{"file": "text"}])
    trunk = (world.repo / ".git/refs/heads/main").read_text()
    world.git("config", *setting.format(root=world.root).split())
    team.sweep(2)
    assert (world.repo / ".git/refs/heads/main").read_text() == trunk
    (ask,) = team.asks()
    assert setting.split()[0] in next(checkup.repository(world.repo)).detail
    world.run("sh", "-c", ask.text.partition("To fix it: ")[2])
    team.settle()
    assert ((world.repo / "file").read_text(), world.git("status", "--porcelain")) == ("text", "")


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
def test_rig_up_finds_a_signing_key_that_is_missing_or_locked(world, desk):
    team = desk()
    key = world.root / "key"
    (row,) = team.ready([{"file": "text"}])
    for setting in (("commit.gpgsign", "true"), ("gpg.format", "ssh"), ("user.signingkey", key)):
        world.git("config", *setting)
    assert "cannot sign" in world.refusal("up", "shop")
    world.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "made up", "-f", key)
    assert "Unlock the signing key (ssh-add)" in world.refusal("up", "shop")
    team.sweep_until(lambda: "Unlock the signing key" in team.row(row).problems.last_error)
    world.run("ssh-keygen", "-q", "-p", "-P", "made up", "-N", "", "-f", key)
    up.up(team.human, "shop")
    team.settle()
    assert "gpgsig" in world.git("cat-file", "commit", "main")


def test_a_signer_that_waits_for_an_answer_is_given_up_on(world, desk, monkeypatch):
    team = desk()
    signer = world.root / "signer"
    signer.write_text("#!/bin/sh\nsleep 600\n")
    signer.chmod(0o755)
    world.git("config", "commit.gpgsign", "true")
    world.git("config", "gpg.program", signer)
    monkeypatch.setattr("supervisor.host.git.signing.PATIENCE", 0.1)
    with pytest.raises(RigError, match="gave no answer"):
        up.up(team.human, "shop")
    until(lambda: not world.processes())


def test_on_another_branch_a_landing_waits_only_for_what_a_switch_would_delete(world, prepare):
    land = prepare()
    world.run("sh", "-ec", "git switch -qc side; mkdir data; touch data/results new.log; echo mine >notes")
    with pytest.raises(advancing.InTheWay, match=r"in the way: data/, new\.log\."):
        land()
    world.run("sh", "-ec", "rm -r data new.log")
    assert land()


def test_a_submodule_on_a_branch_follows_if_the_user_has_asked_git_for_that(world, prepare):
    library = world.make_repo("library", {"value": "old\n"})
    world.git("config", "--global", "protocol.file.allow", "always")
    world.run("sh", "-ec", f"git submodule add -q {library} lib; git commit -qm Lib")
    world.commit({"value": "new\n"}, library)
    land = prepare("git submodule update -q --init --remote")
    world.git("config", "submodule.recurse", "true")
    assert land()
    assert (world.repo / "lib/value").read_text() == "new\n"
