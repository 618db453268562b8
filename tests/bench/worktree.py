"""The time until one more worktree is ready, against `git worktree add` and a setup with cold caches.

It needs npm's and Python's registries.
"""

import json
import os
import subprocess
import sys
import sysconfig
import time
from contextlib import closing
from pathlib import Path

from supervisor.host import files
from supervisor.seats import workspace
from tests.support.desk import Desk
from tests.support.world import BUILDER, World

SECONDS = 1800
REACHING_REGISTRIES = ("NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR", "UV_DEFAULT_INDEX", "UV_INDEX_URL")
NODE = {"react": "18.3.1", "react-dom": "18.3.1", "react-scripts": "5.0.1", "typescript": "4.9.5"}
PYTHON = ["boto3", "celery", "django", "djangorestframework", "matplotlib", "pandas", "pytest", "scikit-learn"]


def node_project(world):
    registry = subprocess.check_output(["npm", "config", "get", "registry"], text=True)
    world.env["npm_config_registry"] = registry.strip()
    world.commit({"package.json": json.dumps({"name": "shop", "dependencies": NODE}), ".gitignore": "node_modules\n"})
    world.run("npm", "install", "--package-lock-only", "--no-audit", "--no-fund", seconds=SECONDS)


def pip_project(world):
    world.install("python3", os.path.realpath(sys.executable))
    world.commit({"requirements.txt": "\n".join(PYTHON) + "\n"})


def uv_project(world):
    world.install("uv", Path(sys.executable).with_name("uv"))
    world.install("python3", os.path.realpath(sys.executable))
    settings = f'name = "shop"\nversion = "1"\nrequires-python = "=={sysconfig.get_python_version()}.*"'
    world.commit({"pyproject.toml": f"[project]\n{settings}\ndependencies = {json.dumps(PYTHON)}\n"})
    world.run("uv", "lock", seconds=SECONDS)


def by_hand(world, setup):
    cold = dict.fromkeys(("npm_config_cache", "UV_CACHE_DIR", "PIP_CACHE_DIR"), str(world.root / "cold"))
    script = f"git worktree add -q --detach ../by-hand && cd ../by-hand && {setup}"
    began = time.monotonic()
    world.run("sh", "-c", script, env=world.env | cold, seconds=SECONDS)
    return time.monotonic() - began


def one_more(desk, name):
    """As before a seat's first launch. Returns the seconds, and the worktree."""
    (first,) = desk.store.seats.all()
    seat = first._replace(
        name=f"dev-{name}@shop", member=name, worktree=str(desk.context.home.worktree(f"dev-{name}@shop"))
    )
    began = time.monotonic()
    workspace.ensure(desk.context, desk.rig, seat)
    workspace.run_setup(desk.context, desk.rig, seat, lambda: True)
    return time.monotonic() - began, seat.worktree


def plain_copy(world, folder):
    """The least that a worktree with files of its own can take."""
    began = time.monotonic()
    world.run(*files.COPY, folder, world.root / "copy", seconds=SECONDS)
    return time.monotonic() - began


def measure():
    for tool, make in (("npm", node_project), ("uv", uv_project), ("pip", pip_project)):
        with closing(World()) as world:
            world.env |= {name: os.environ[name] for name in REACHING_REGISTRIES if name in os.environ}
            make(world)
            world.run("sh", "-ec", "git add -A; git commit -qm Lock --allow-empty")
            theirs = by_hand(world, world.json("up", world.team_file(BUILDER), "--dry-run")["setup"])
            with Desk(world, BUILDER) as desk:
                one_more(desk, "first")
                ours, folder = min(one_more(desk, name) for name in ("second", "third"))
            floor = plain_copy(world, folder)
            count = sum(len(names) for _, _, names in os.walk(folder))
        detail = f"{ours:.1f} s against {theirs:.1f} s, for {count:,} files; copying them takes {floor:.1f} s"
        yield f"one more worktree with {tool} / a cold setup", ours / theirs, 0.25, detail
