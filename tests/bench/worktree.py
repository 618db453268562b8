"""The time until one more seat is ready on a large project, against `git worktree add` and the setup with cold caches.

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


def python_project(world):
    world.install("uv", Path(sys.executable).with_name("uv"))
    world.install("python3", os.path.realpath(sys.executable))
    settings = f'name = "shop"\nversion = "1"\nrequires-python = "=={sysconfig.get_python_version()}.*"'
    world.commit({"pyproject.toml": f"[project]\n{settings}\ndependencies = {json.dumps(PYTHON)}\n"})
    world.run("uv", "lock", seconds=SECONDS)


def timed(world, *words, **how):
    began = time.monotonic()
    world.run(*words, seconds=SECONDS, **how)
    return time.monotonic() - began


def measure():
    for label, make in (("Node", node_project), ("Python", python_project)):
        with closing(World()) as world:
            world.env |= {name: os.environ[name] for name in REACHING_REGISTRIES if name in os.environ}
            make(world)
            world.run("sh", "-ec", "git add -A; git commit -qm Lock")
            team = world.team_file(BUILDER)
            setup = world.json("up", team, "--dry-run")["setup"]
            cold = {"npm_config_cache": str(world.root / "cold"), "UV_CACHE_DIR": str(world.root / "cold")}
            by_hand = f"git worktree add -q --detach ../by-hand && cd ../by-hand && {setup}"
            theirs = timed(world, "sh", "-c", by_hand, env=world.env | cold)
            timed(world, world.rig_program, "up", team)
            ours = sorted(timed(world, world.rig_program, "seat", "add", f"dev-{name}") for name in "abc")[1]
            count = sum(len(names) for _, _, names in os.walk(world.json("seat", "status", "dev-a")["worktree"]))
        detail = f"{ours:.1f} s against {theirs:.1f} s, for {count:,} files"
        yield f"one more seat on a {label} project / a cold setup", ours / theirs, 0.25, detail
