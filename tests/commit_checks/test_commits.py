"""What the commits of a row may hold, and whether each refusal's advice mends the branch."""

import subprocess
from pathlib import Path

import pytest

from supervisor.host import scanner
from supervisor.model.errors import RigError
from supervisor.ops import gates, secrets, stages
from supervisor.seats import screening
from tests.support.builder import COMMIT, Builder, noise

HONEST = "echo note >>NOTES" + COMMIT
TOKEN = "ghp_" + noise(36)
MARKERS = r"printf '<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n'"


@pytest.fixture(scope="session")
def compiled_rules(tmp_path_factory):
    return tmp_path_factory.mktemp("scanner")


@pytest.fixture(autouse=True)
def _one_scanner(mocker, compiled_rules):
    """Compiling its rules takes seconds, and each test has a home of its own."""
    load = scanner._load
    mocker.patch.object(scanner, "_load", side_effect=lambda folder: load(compiled_rules))


def private_key():
    body = "\n".join(noise(64, seed) for seed in range(6))
    return f"-----BEGIN RSA PRIVATE KEY-----\n{body}\n-----END RSA PRIVATE KEY-----\n"


@pytest.mark.parametrize(
    ("script", "problem", "between"),
    [
        ("echo A=b >.env; git add -f .env" + COMMIT, "is a file for credentials", "true"),
        ("echo A=b >.env; git add -f .env" + COMMIT + "; git rm -q --cached .env", ".env, in", "true"),
        ("echo x >'a b.secret'", "a b.secret, in", "rm 'a b.secret'"),
        (f"echo {TOKEN} >a.py", "holds a key (github-pat)", "echo mended >a.py; git add -u"),
        (f"git commit -q --allow-empty -m 'Tried with {TOKEN}'", "The message of", "true"),
        (f"echo {TOKEN} | iconv -t UTF-16 >a.ps1", "holds a key (github-pat)", "git rm -q a.ps1"),
        (f"echo {TOKEN} | iconv -t UTF-32BE >a.txt", "holds a key (github-pat)", "git rm -q a.txt"),
        (f"ln -s {TOKEN} a", "holds a key (github-pat)", "git rm -q a"),
        (f"git commit -q --allow-empty -m Try --author 'A <{TOKEN}@example.com>'", "The message of", "true"),
        ("printf given-to-seats-7 | base64 >k.yaml", "api_token from the team file, in base64", "git rm -q k.yaml"),
        ("truncate -s 51M big" + COMMIT + "; rm big", "is 51.0 MB, and a file may be 50 MB", "true"),
        (f"{MARKERS} >README", "README, in", "echo both >README; git add -u"),
        (r"ln -s /etc $(printf 'caf\351')" + COMMIT + "; rm caf*", "leads out of", "true"),
        ("ln -s /etc data", "leads out of the repository", "rm data"),
        ("mkdir d; ln -s .. d/up" + COMMIT + "; ln -s d/up/.. out", "out, in", "rm out"),
        ("git init -q in; git -C in commit -q --allow-empty -m x", "gives no address", "rm -rf in"),
        (
            "git commit -q --allow-empty -m Mine; git merge -q --no-commit side; echo A=b >.env; git add -f .env"
            + COMMIT
            + "; git rm -q --cached .env",
            ".env, in",
            "true",
        ),
    ],
    ids=[
        "env",
        "env removed",
        "protected",
        "key",
        "message",
        "UTF-16",
        "UTF-32",
        "link's target",
        "author",
        "base64",
        "large",
        "markers",
        "name",
        "link",
        "links",
        "nested",
        "merge",
    ],
)
def test_a_finding_in_any_commit_is_refused_and_the_advice_mends_it(world, desk, script, problem, between):
    world.run("sh", "-ec", "git switch -qc side; echo side >side" + COMMIT + "; git switch -q main")
    builder = Builder(desk(guard={"protect": ["*.secret"]}, vars={"api_token": "given-to-seats-7"}))
    builder.sh(f"{script}; {HONEST}")
    refusal = builder.refusal()
    assert (problem in refusal, TOKEN in refusal) == (True, False), refusal
    bad = builder.sh("git rev-parse HEAD")
    builder.follow(refusal, between)
    assert builder.lands()
    assert world.on_trunk("NOTES") == "note"
    assert bad not in world.git("rev-list", "main")


def test_the_values_of_secrets_and_of_copied_settings_are_refused_and_never_shown(world, desk):
    settings = "HOST=localhost\nDB_PASSWORD=postgres\nAPI_KEY='a made up value'\nOLD_TOKEN=a-known-default\n"
    (world.repo / ".env").write_text(settings + "DB=postgres://me:s3cr3t-word@localhost/shop\n")
    world.commit({"defaults": "a-known-default\n"})
    desk = desk()
    secrets.put(desk.human, "STRIPE", "kept-in-the-vault")
    builder = Builder(desk)
    builder.sh(
        "echo a made up value >a; printf '\\0kept-in-the-vault' >b; echo s3cr3t-word >c; touch kept-in-the-vault"
    )
    builder.sh(HONEST)
    refusal = builder.refusal()
    assert all(name in refusal for name in ("API_KEY from .env", "DB from .env", "secret STRIPE"))
    assert not any(value in refusal for value in ("made up", "the-vault", "s3cr3t"))
    assert builder.lands("git reset -q --hard main; echo localhost postgres a-known-default >a" + COMMIT)


def test_what_the_trunk_holds_already_and_what_only_looks_bad_is_no_finding(world, desk):
    (world.repo / "system").symlink_to("/etc")
    world.git("add", "system")
    world.run("sh", "-c", f"{MARKERS} | tee sample >moving; git add sample moving")
    world.commit({"keys/test.pem": private_key(), "fake.py": f"KEY = '{TOKEN}'\n", ".env.test": "MODE=test\n"})
    builder = Builder(desk(guard={"allow": ["fixtures/"]}))
    (builder.tree / "fixtures").mkdir()
    (builder.tree / "fixtures/new.pem").write_text(private_key().replace("a", "b"))
    script = f"""git mv keys/test.pem moved.pem; sed 's/^/    /' moved.pem >indented.py; echo '{TOKEN}' >copy.py
        echo more >>sample; git mv moving moved; echo more >>moved; echo PORT=1 >>.env.test; echo KEY= >.env.example
        printf 'Title\\n=======\\n' >a.rst; mkdir d; ln -s ../README d/readme; git mv system d/system
        echo AKIAIOSFODNN7EXAMPLE ghp_{"x" * 36} >docs"""
    assert builder.lands(script + COMMIT)
    builder = Builder(builder.desk)
    builder.sh("echo API_TOKEN=a-real-looking-1 >>.env.test" + COMMIT)
    assert "what looks like a secret, in API_TOKEN" in builder.refusal()


def test_work_without_a_row_is_judged_too(world, desk):
    session = desk().acting("dev-builder@shop")
    world.commit({".env": "A=b\n"}, Path(session.caller.worktree))
    with pytest.raises(RigError, match="file for credentials"):
        stages.done(session, None, "Fixed")


def test_landing_judges_again_and_only_the_user_can_waive_it_for_one_commit(world, desk):
    desk = desk()
    builder = Builder(desk)
    builder.sh("echo stored-later >a" + COMMIT)
    builder.done()
    assert builder.gate()["verdict"] == "pass"
    secrets.put(desk.human, "LATE", "stored-later")
    assert (builder.finish(), builder.row.stage, builder.gate()["verdict"]) == ("queued", "build", "fail")
    assert "the value of the secret LATE" in builder.row.findings
    gates.override(desk.held(builder.number), builder.number, "history", "It is needed")
    assert "LATE" in builder.refusal()
    gates.override(desk.human, builder.number, "history", "It is no secret")
    desk.settle()
    assert (builder.row.state, "Rig-Override: history" in world.git("log", "-1")) == ("done", True)


def test_a_file_that_only_the_history_touches_counts_for_scope_and_risk_and_is_shown(world, desk):
    desk = desk(land={"risky": ["auth/"]})
    detour = "mkdir auth; echo x >auth/a" + COMMIT + "; rm -r auth; " + HONEST
    scoped = Builder(desk, scope=["NOTES"])
    scoped.sh(detour)
    refusal = scoped.refusal()
    assert "though later ones undo that: auth/a" in refusal
    scoped.follow(refusal)
    world.commit({"auth/theirs": "x\n"})
    assert scoped.lands("git merge -q --no-edit main")
    world.run("sh", "-c", "git rm -qr auth; git commit -qm Remove")

    risky = Builder(desk)
    risky.sh(detour)
    assert "--blast-radius" in risky.refusal()
    risky.done(blast_radius="Nothing is left of it")
    desk.held(risky.number)
    assert "a later one changes back: auth/a" in desk.store.assignments.current(risky.number).brief
    assert (risky.finish(), [ask.gate for ask in desk.asks()]) == ("blocked", ["approval"])


@pytest.fixture
def library(world):
    library = world.make_repo("library")
    world.git("config", "--global", "protocol.file.allow", "always")
    world.git("submodule", "add", "-q", "../library", "lib")
    world.git("config", "-f", ".gitmodules", "submodule.lib.ignore", "all")
    world.git("commit", "-qam", "Add the library")
    return library


def test_a_submodules_commit_must_be_on_its_own_remote(world, desk, library):
    world.git("submodule", "deinit", "-q", "lib")
    builder = Builder(desk())
    builder.sh("echo mine >>lib/README; " + HONEST)
    refusal = builder.refusal()
    assert "work in a submodule" in refusal
    builder.follow(refusal)
    builder.sh("git -C lib commit -q --allow-empty -m Mine; " + HONEST)
    refusal = builder.refusal()
    assert f"points at a commit that {library} does not have" in refusal
    builder.follow(refusal)
    world.commit({"a": "a"}, library)
    world.commit({"b": "b"}, library)
    assert builder.lands("git -C lib fetch -q; git -C lib checkout -q origin/main~; " + HONEST)
    assert world.git("rev-parse", "main:lib") == world.git("rev-parse", "main~", cwd=library)

    builder = Builder(builder.desk)
    builder.sh("git config -f .gitmodules submodule.lib.url ../nowhere" + COMMIT)
    assert "which nobody else can clone" in builder.refusal()


def test_a_submodules_remote_that_is_out_of_reach_is_waited_for(world, desk, library):
    desk = desk()
    builder = Builder(desk)
    world.commit({"a": "a"}, library)
    builder.sh("git submodule update -q --init --remote; " + HONEST)
    builder.done()
    desk.held(builder.number)
    away = library.rename(world.root / "away")
    desk.approve(builder.number)
    desk.sweep(2)
    assert (builder.row.stage, builder.row.rounds, builder.gate()["verdict"]) == ("land", 0, "missing")
    assert "could not be asked" in builder.row.problems.last_error
    away.rename(library)
    desk.settle()
    assert builder.row.state == "done"


def test_thousands_of_files_in_hundreds_of_commits_take_no_more_processes_than_one(world, desk, mocker):
    builder = Builder(desk())
    builder.sh(HONEST)
    started = mocker.spy(subprocess.Popen, "__init__")

    def processes():
        started.reset_mock()
        assert screening.screen(builder.desk.context, builder.desk.rig, builder.row, head).findings == ()
        return started.call_count

    head = builder.sh("git rev-parse HEAD")
    few = processes()
    stream = ""
    for number in range(200):
        stream += "commit refs/heads/many\ncommitter A <a@example.invalid> 1 +0000\ndata 1\nx\n"
        stream += f"from {head}\n" if not number else ""
        stream += "".join(f"M 644 inline d{number}/{n}\ndata 7\n{number:03}{n:03}\n\n" for n in range(10))
    world.git("fast-import", "--quiet", input=stream)
    head = world.git("rev-parse", "many")
    assert processes() == few


def test_a_copied_file_that_git_ignores_is_refused_whatever_its_format(world, desk):
    world.commit({".gitignore": "local.json\n"})
    (world.repo / "local.json").write_text('{"password": "open sesame"}')
    builder = Builder(desk(worktree={"copy": ["local.json"]}))
    builder.sh("git add -f local.json; " + HONEST)
    builder.follow(builder.refusal())
    assert builder.lands()
    assert world.on_trunk("local.json") is None


def test_a_summary_brings_no_secret_into_the_landings_message(world, desk):
    (world.repo / ".env").write_text(f"API_KEY={noise(30, 5)}\n")
    desk = desk(worktree={"copy": [".env"]})
    session = desk.acting("dev-builder@shop")
    for name in "ab":
        world.commit({name: name}, Path(session.caller.worktree))
    stages.done(session, None, f"Works with {noise(30, 5)} and {TOKEN}")
    desk.approve(1)
    desk.settle()
    assert world.git("log", "-1", "--format=%s") == "Merge row 1: Works with * and *"


def test_a_row_that_adds_a_submodule_leaves_the_users_git_working(world, desk):
    world.git("config", "--global", "protocol.file.allow", "always")
    world.git("config", "submodule.recurse", "true")
    builder = Builder(desk(check="test ! -e .gitmodules || test -f lib/README"))
    world.git("switch", "-qc", "side")
    assert builder.lands(f"git submodule add -q {world.make_repo('library')} lib" + COMMIT)
    world.git("switch", "-q", "main")
    world.git("submodule", "update", "-q", "--init")
    assert (world.repo / "lib/README").exists()
