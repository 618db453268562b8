"""`npm ci` in a worktree's setup, with the real npm and a registry on loopback."""

import base64
import hashlib
import io
import json
import sys
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from supervisor.host import npm_ci
from tests.support.world import BUILDER

EVENTS = ("preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare")
COPIED = "rig has copied"


def logging(name):
    return f'echo {name} >>"$INIT_CWD/ran"'


@pytest.fixture
def project(world):
    """Returns the files of a workspace that needs one package, whose script writes down where it was installed."""
    served = world.root / "registry"
    served.mkdir()
    manifest = {"name": "dep", "version": "1.0.0", "scripts": {"postinstall": f"pwd >built; {logging('dep')}"}}
    with tarfile.open(served / "dep.tgz", "w:gz") as archive:
        for name, text in {"package.json": json.dumps(manifest), "index.js": "// as published\n"}.items():
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    world.env |= {"npm_config_registry": url, "npm_config_update_notifier": "false", "npm_config_audit": "false"}
    integrity = "sha512-" + base64.b64encode(hashlib.sha512((served / "dep.tgz").read_bytes()).digest()).decode()

    def files(events=EVENTS):
        own = {"name": "shop", "workspaces": ["part"], "dependencies": {"dep": "1.0.0"}}
        packages = {
            "": own,
            "node_modules/dep": {
                "version": "1.0.0",
                "resolved": f"{url}/dep.tgz",
                "integrity": integrity,
                "hasInstallScript": True,
            },
            "node_modules/part": {"resolved": "part", "link": True},
            "part": {"version": "1.0.0", "hasInstallScript": True},
        }
        return {
            "package.json": json.dumps(own | {"scripts": {event: logging(event) for event in events}}),
            "package-lock.json": json.dumps({"name": "shop", "lockfileVersion": 3, "packages": packages}),
            "part/package.json": json.dumps(
                {"name": "part", "version": "1.0.0", "scripts": {"install": logging("part")}}
            ),
            ".gitignore": "node_modules\nran\n",
        }

    yield files
    server.shutdown()
    server.server_close()


def install(world, name, files, *options, plain=False, status=0):
    """Returns the folder, and what was printed."""
    folder = world.root / name
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    stand_in = npm_ci.write_stand_in(world.root / "cache", sys.executable)
    env = world.env if plain else world.env | {"PATH": f"{stand_in}:{world.env['PATH']}"}
    done = world.run("sh", "-c", f"npm ci {' '.join(options)}", cwd=folder, env=env, status=status)
    return folder, done.stdout + done.stderr


def listing(folder):
    return sorted((str(path.relative_to(folder)), path.is_symlink()) for path in folder.rglob("*"))


@pytest.mark.slow
@pytest.mark.parametrize("events", [EVENTS, ("preinstall", "postinstall", "postprepare")])
def test_a_copy_has_the_files_and_runs_the_scripts_of_a_plain_install(world, project, events):
    plain, _ = install(world, "plain", project(events), plain=True)
    first, said_first = install(world, "first", project(events))
    (first / "node_modules/dep/index.js").write_text("// patched by an agent\n")
    second, said_second = install(world, "second", project(events))
    assert (COPIED in said_first, COPIED in said_second) == (False, True)
    assert listing(plain) == listing(first) == listing(second)
    assert (plain / "ran").read_text() == (first / "ran").read_text() == (second / "ran").read_text()
    assert (second / "node_modules/dep/index.js").read_text() == "// as published\n"
    assert (second / "node_modules/dep/built").read_text() == f"{second}/node_modules/dep\n"
    assert (second / "node_modules/part").resolve() == second / "part"


@pytest.mark.slow
def test_what_npm_would_refuse_or_skip_is_still_refused_or_skipped(world, project):
    install(world, "first", project())
    out_of_step = project() | {"package.json": project()["package.json"].replace("1.0.0", "2.0.0")}
    assert COPIED not in install(world, "edited", out_of_step, "--offline", status=1)[1]
    assert COPIED not in install(world, "edited-too", out_of_step, status=1)[1]
    for name in ("wary", "wary-too"):
        wary, _ = install(world, name, project() | {".npmrc": "ignore-scripts=true\n"})
        assert not (wary / "node_modules/dep/built").exists()
        assert not (wary / "ran").exists()
    prepared = project() | {"part/package.json": project()["part/package.json"].replace('"install"', '"prepare"')}
    assert [COPIED in install(world, name, prepared)[1] for name in ("built", "built-too")] == [False, False]
    failing = project() | {"package.json": project()["package.json"].replace("echo postinstall", "exit 7; echo")}
    install(world, "failing", failing, status=7)
    assert len(list((world.root / "cache").glob("*/*/node_modules"))) == npm_ci.KEPT


@pytest.mark.slow
def test_seats_that_start_together_install_once(world, project):
    world.commit(project())
    seats = world.up(BUILDER | {"count": 3})
    logs = [(world.state / f"rigs/shop/seats/{seat.name.partition('@')[0]}/setup.log").read_text() for seat in seats]
    assert sorted(COPIED in log for log in logs) == [False, True, True]
    assert all((seat.worktree / "node_modules/dep/built").exists() for seat in seats)
