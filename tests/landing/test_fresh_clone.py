"""The check's verdict is that of a fresh clone, whatever the user's checkout or an earlier run holds."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from supervisor.host import capped_log, shell
from supervisor.landing.checker import Checker
from supervisor.ops import asks
from supervisor.seats import isolation
from tests.support.world import running

TILL = {"src/till/__init__.py": "SOUND = True\n", ".gitignore": ".venv/\n"}
IMPORTS = "-c 'import sys; sys.path.append(\"src\"); import till; assert till.SOUND'"
BREAKS = {"src/till/__init__.py": "SOUND = False\n"}


def check(desk):
    """Runs it on the trunk."""
    return Checker(desk.context, desk.rig, lambda: True).run(desk.world.git("rev-parse", "main"), "main")


def lands(desk, files):
    return desk.attempt(files).state == "done"


def site_packages(world, python):
    return Path(world.run(python, "-c", "import site; print(site.getsitepackages()[0])").stdout.strip())


@pytest.mark.parametrize("where", ["in the checkout", "elsewhere"])
def test_an_activated_environment_is_left_behind(world, desk, where):
    world.commit(TILL)
    venv = world.repo / ".venv" if where == "in the checkout" else world.home / "envs/till"
    world.run(sys.executable, "-m", "venv", "--without-pip", venv)
    (site_packages(world, venv / "bin/python") / "till.pth").write_text(f"{world.repo}/src\n")
    world.env.update(VIRTUAL_ENV=str(venv), PATH=f"{venv}/bin:{world.env['PATH']}")
    desk = desk(check=f"python {IMPORTS}")
    world.git("switch", "-qc", "mine")
    world.commit(BREAKS)
    assert check(desk).passed


FINDER = """
import importlib.util, sys
MAPPING = {{"till": "{repo}/src/till/__init__.py"}}
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, MAPPING[name]) if name in MAPPING else None
sys.meta_path.insert(0, Finder)
"""


@pytest.mark.parametrize(("how", "python"), [("path", "PYTHONPATH=. python3"), ("finder", "$THEIR_PYTHON")])
def test_an_editable_install_in_the_users_own_python_is_not_seen(world, desk, how, python):
    world.env["THEIR_PYTHON"] = str(world.bin / "python3")
    world.commit(TILL)
    world.install("python3", Path(sys.executable).resolve())
    folder = Path(world.run("python3", "-m", "site", "--user-site").stdout.strip())
    folder.mkdir(parents=True)
    (folder / "__editable___till_finder.py").write_text(FINDER.format(repo=world.repo))
    (folder / "till.pth").write_text(f"{world.repo}/src\n" if how == "path" else "import __editable___till_finder\n")
    world.run("python3", "-c", "import till", cwd=world.home)
    desk = desk(check=f"{python} {IMPORTS}")
    assert check(desk).passed
    assert not lands(desk, BREAKS)


def test_variables_that_point_into_the_checkout_point_into_the_clone(world, desk):
    (world.root / "link").symlink_to(world.repo)
    world.env.update(
        PYTHONPATH=f"{world.repo}/src:/opt/other",
        CFLAGS=f"-I{world.repo}/include -O2",
        THROUGH_A_LINK=f"{world.root}/link/data",
        NEIGHBOUR=f"{world.repo}-docs",
        CARGO_TARGET_DIR=f"{world.home}/target",
    )
    desk = desk(check='echo "$PYTHONPATH $CFLAGS $THROUGH_A_LINK $NEIGHBOUR [$CARGO_TARGET_DIR]" | sed "s#$PWD#HERE#g"')
    _, _, users_own = check(desk).output.partition("/path:")  # Before it is the folder of the runners' hooks.
    assert users_own == f"HERE/src:/opt/other -IHERE/include -O2 HERE/data {world.repo}-docs []"


@pytest.mark.parametrize(
    ("value", "redirected"),
    [
        ("postgres://app:pw@db:5432/app", False),
        ("http://app:8000/app/x", False),
        ("/srv/app", False),
        ("file:///app/x", True),
        ("sqlite:////app/x", True),
        ("--config=/app/x", True),
    ],
)
def test_an_address_is_not_taken_for_a_path(value, redirected):
    found = isolation.isolated({"A": value}, [Path("/app")], Path("/tree"))["A"]
    assert found == (value.replace("/app/", "/tree/") if redirected else value)


def test_a_program_that_links_into_the_checkout_is_the_commits_own(world, desk):
    (world.repo / "till").touch(0o755)
    world.commit({"till": "#!/bin/sh\ntrue\n"})
    world.install("till", world.repo / "till")
    desk = desk(check="till")
    assert lands(desk, {"a": "a"})
    assert not lands(desk, {"till": "#!/bin/sh\nfalse\n"})


def test_what_a_fresh_clone_allows_is_allowed(world, desk):
    world.commit({"run.sh": "#!/bin/sh\ntrue\n"})
    (world.repo / ".git/info/exclude").write_text("local.mk\ndata\n")
    (world.repo / "local.mk").touch()
    (world.root / "big").mkdir()
    (world.root / "big/file").touch()
    (world.repo / "data").mkdir()
    (world.repo / "data/linked").symlink_to(world.root / "big")
    script = "chmod +x run.sh && ./run.sh && cat local.mk data/linked/file && git rev-parse origin/main"
    run = check(desk(check=script, worktree={"copy": ["local.mk", "data"]}))
    assert run.passed, run.output


def test_a_clone_that_cannot_be_made_is_the_users_ask(world, desk):
    world.git("config", "filter.sealed.smudge", "test -e $(git rev-parse --git-common-dir)/key && cat")
    world.git("config", "filter.sealed.clean", "cat")
    world.git("config", "filter.sealed.required", "true")
    (world.repo / ".git/key").touch()
    world.commit({".gitattributes": "sealed filter=sealed\n", "sealed": "x"})
    desk = desk(check="true")
    desk.sweep()
    assert "could not be made" in desk.asks()[0].text


def test_a_process_that_drops_its_environment_is_ended_too(world, desk):
    check(desk(check="env -i sleep 60 & echo $! >$HOME/left"))
    assert not running(int((world.home / "left").read_text()))


def test_a_build_folder_that_cargos_settings_share_is_not_used(world, desk):
    (world.home / ".cargo").mkdir()
    (world.home / ".cargo/config.toml").write_text(f'[build]\ntarget-dir = "{world.home}/target"\n')
    assert Path(check(desk(check="echo $CARGO_TARGET_DIR")).output).is_relative_to(world.state)


LEFT_BEHIND = [
    "mkdir out",
    "mkdir ../beside",
    'mkdir "$TMPDIR/left"',
    "test ! -e nested && git init -q nested",
    "mkdir ignored ignored/deep && chmod 500 ignored",
    "git tag left",
    "! git config left.over && git config left.over yes",
    "mkdir deps/left",
]


def test_no_run_leaves_anything_for_the_next_or_in_the_users_repository(world, desk):
    world.commit({".gitignore": "ignored/\ndeps/\n"})
    desk = desk(check=" && ".join(LEFT_BEHIND), worktree={"setup": "mkdir deps"})
    for _ in range(2):
        run = check(desk)
        assert run.passed, run.output
    assert world.git("tag") == ""
    assert not list((world.root / "tmp").glob("rig-check-*"))


def test_what_set_up_builds_is_built_from_the_commit_that_is_checked(world, desk):
    world.commit({"source": "good\n", "lock": "1\n", ".gitignore": "built\n"})
    desk = desk(check="grep -q good built", worktree={"setup": "cp source built", "setup_on": ["lock"]})
    assert lands(desk, {"a": "a"})
    assert not lands(desk, {"source": "bad\n"})


def test_only_the_named_caches_last(world, desk):
    script = "mkdir -p target/cache; ls target target/cache; touch target/stale target/cache/warm"
    desk = desk(check=script, land={"keep": ["/target/cache/"]})
    check(desk)
    output = check(desk).output
    assert ("warm" in output, "stale" in output) == (True, False)


@pytest.mark.skipif(not shutil.which("cargo"), reason="Cargo is not installed")
def test_cargos_cache_is_used_but_holds_nothing_that_an_older_build_script_wrote(world, desk):
    toolchain = subprocess.run(["rustc", "--print", "sysroot"], capture_output=True, text=True, check=True).stdout
    for name in ("cargo", "rustc", "rustdoc"):
        world.install(name, Path(toolchain.strip(), "bin", name))
    build = 'fn main() { std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.rs", "").unwrap() }'
    crate = {
        "Cargo.toml": '[package]\nname = "till"\nversion = "1.0.0"\nedition = "2021"\n',
        "build.rs": build,
        "src/lib.rs": 'include!(concat!(env!("OUT_DIR"), "/made.rs"));\n#[test]\nfn sound() {}\n',
    }
    world.commit(crate)
    desk = desk(check=None)
    assert check(desk).passed
    assert b"target/debug/deps/" in (world.state / "rigs/shop/checks/caches/list").read_bytes()
    world.commit({"build.rs": build.replace("made.rs", "other.rs")})
    assert "couldn't read" in check(desk).output


@pytest.mark.parametrize("hiding", ["true", "git commit -qam Tidy", "git update-index --assume-unchanged code"])
def test_a_check_that_rewrites_a_tracked_file_sends_the_row_back(world, desk, hiding):
    world.commit({"code": "tidy\n"})
    desk = desk(check=f"echo tidy >code; {hiding}; grep -qx tidy code")
    assert not lands(desk, {"code": "messy\n"})
    assert "did not test what would land: code" in desk.row(1).findings


def test_what_set_up_rewrites_is_put_back_before_the_check(world, desk):
    assert check(desk(check="grep -q shop README", worktree={"setup": "echo other >README"})).passed


def test_a_shallow_partial_and_sparse_checkout_is_checked_whole_with_its_tags(world, desk):
    world.commit({"api/a": "a\n", "web/w": "w\n"})
    world.git("tag", "v1")
    world.git("config", "uploadpack.allowFilter", "true")
    source = world.repo
    world.repo = world.root / "narrow/shop"
    world.git("clone", "-q", "--depth=1", "--filter=blob:none", "--sparse", f"file://{source}", world.repo, cwd=source)
    world.git("sparse-checkout", "set", "api")
    desk = desk(check="test -e web/w && git log >/dev/null && git describe --tags")
    assert Path(desk.store.seats.all()[0].worktree, "web/w").exists()
    assert lands(desk, {"web/new": "n\n"})
    assert not (world.repo / "web").exists()


def test_a_log_keeps_the_head_and_the_tail_of_any_output(tmp_path):
    log = tmp_path / "log"
    env = {"PATH": "/usr/bin:/bin"}
    result = shell.run("echo first; yes | head -c 60000000; echo last; exit 3", tmp_path, env, log, 60, lambda: True)
    text = log.read_text()
    assert (text[:6], text[-5:], result.status) == ("first\n", "last\n", 3)
    assert len(text) < capped_log.HEAD + capped_log.TAIL + 100
    assert "bytes left out" in text


def test_a_service_of_set_up_lasts_through_the_check_and_no_longer(world, desk):
    setup = "(while echo alive; do sleep 0.05; done) & echo $! >$HOME/service"
    desk = desk(check="sleep 0.2; kill -0 $(cat $HOME/service)", worktree={"setup": setup})
    assert check(desk).passed
    assert not running(int((world.home / "service").read_text()))


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is missing; run scripts/test")
@pytest.mark.slow
def test_large_files_are_there_for_seats_and_the_check(world, desk):
    world.git("lfs", "install", "--local")
    world.git("lfs", "track", "*.bin")
    world.commit({"old.bin": "old\n", ".gitattributes": (world.repo / ".gitattributes").read_text()})
    desk = desk(check="grep -qx old old.bin && { test ! -e new.bin || grep -qx new new.bin; }")
    assert lands(desk, {"new.bin": "new\n"})
    assert "git-lfs" in world.on_trunk("new.bin")
    desk.sweep()
    for seat in desk.store.seats.all():
        assert Path(seat.worktree, "new.bin").read_text() == "new\n"
        assert not Path(seat.worktree, "dev").exists()
    assert asks.list_asks(desk.human, None, False)["items"] == []
