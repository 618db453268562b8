"""Making this release's folder, by using the product."""

import json
import os
import re
import sqlite3
import subprocess
import tomllib
from contextlib import closing

import yaml

from supervisor.console.app import FleetApp
from supervisor.host import files
from supervisor.host.home import Home
from tests.support.model_server import Model
from tests.support.world import ROOT, World, until
from tests.surface.releases import FOLDER, Release, digests
from tests.surface.tour import Tour

KEPT = (
    *("*.yaml", "shop/rig.yaml", "shop/.git/worktrees/*/rig.json", "state/theme", "state/secrets/*"),
    *("state/rigs/*/environment.json", "state/rigs/*/proofs/*/*", "state/rigs/shop/seats/dev-*/transcript*"),
    *("state/machine.json", "state/host.json", "state/skills.json", "state/plans/*/*.md"),
)
READS = (
    *("ps", "ps --nodes", "room list", "plan list", "secret list", "pr list --all --rig hub"),
    *("transcript builder", "prompt builder", "room log --rig shop-plan-1", "mission show till --rig shop"),
    *(f"queue show {number}" for number in (1, 2, 3, 5)),
    *("proof list 1", "proof list 5", "queue why 3"),
    *(
        f"{line} --rig shop"
        for line in (
            *("queue export", "inbox --limit 100", "asks --all", "events", "room log", "schedule list", "delegate"),
            *("approvals list", "usage", "usage --by row", "salvage list", "mission list"),
        )
    ),
)


class Blocks(yaml.SafeDumper):
    def represent_str(self, text):
        return self.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)


Blocks.add_representer(str, Blocks.represent_str)


def use(tour, model):
    """The tour, and what is too slow for it: a real CLI's conversation and its usage, and a council's draft."""
    world = tour.world
    world.use_agents(model, "claude")
    files.write(Home(world.state).token, "a-dummy-token-for-the-api")  # A real one would alarm a scanner.
    tour.work(notify="nowhere://a-dummy-token")  # No such service, so the notifications wait and nothing is sent.
    tour.user.run("plan --resume shop-plan-1", input="Build a till\n/draft 0\n")
    tour.user.run("spawn claude helper --prompt Hello --wait --trust --rig shop")
    until(lambda: tour.user.json("usage --by row --rig shop"))
    app = FleetApp(Home(world.state), world.repo, "focus", None)
    app.choose_theme("ember")
    app.on_unmount()
    with tour.start_heavy_job() as job:
        tour.stop()
        job.kill()


def sqlite_dump(path):
    with closing(sqlite3.connect(path)) as connection:
        pragmas = [
            (name, connection.execute(f"PRAGMA {name}").fetchone()[0]) for name in ("journal_mode", "user_version")
        ]
        return "\n".join([*connection.iterdump(), *(f"PRAGMA {name} = {value};" for name, value in pragmas), ""])


def postgres_dump(postgres, url):
    """Less the comments and the settings, which differ from one version of PostgreSQL to the next."""
    words = [postgres.programs / "pg_dump", "--inserts", "--no-owner", "--no-privileges", url]
    text = subprocess.run(words, env={}, capture_output=True, check=True).stdout.decode()
    text = text[text.index("--\n-- Name: ") : text.rindex("--\n-- PostgreSQL database dump complete")]
    return re.sub(r"(?m)^--\n-- (Data for )?Name: .*\n--\n\n+|^SET default_table.*\n\n", "", text).replace(
        ";\n\n\n", ";\n"
    )


def kept_files(world):
    found = (path for pattern in KEPT for path in sorted(world.root.glob(pattern)) if path.is_file())
    return {str(path.relative_to(world.root)): path.read_bytes().decode() for path in found}


def worktrees(world):
    listed = re.findall(
        r"worktree (.*)\nHEAD (.*)\n(?:branch refs/heads/(.*))?", world.git("worktree", "list", "--porcelain")
    )
    return {os.path.relpath(path, world.root): branch or head for path, head, branch in listed[1:]}


def share(tour, url):
    """Only another host's look at a seat leaves a glimpse."""
    tour.share(url)
    with closing(World()) as other:
        other.env["RIG_STORE"] = url
        other.rig("transcript", "builder")
    tour.user.run("supervisor stop")


def make(postgres):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    with closing(World()) as world, closing(Model()) as model:
        release = Release(FOLDER / version, world)
        tour = Tour(world)
        use(tour, model)
        texts = {
            "sqlite.sql": sqlite_dump(world.state / "store.db"),
            "migrations.json": json.dumps(digests(), indent=1) + "\n",
        }
        texts["repository.git-export"] = world.run("git", "fast-export", "--glob=refs/*").stdout
        replies = (f"{json.dumps(line)}: {json.dumps(tour.user.json(line), ensure_ascii=False)}" for line in READS)
        texts["replies.json"] = "{\n" + ",\n".join(replies) + "\n}\n"
        kept = {"files": kept_files(world), "worktrees": worktrees(world)}
        url = postgres.database()
        share(tour, url)
        texts["postgres.sql"] = postgres_dump(postgres, url)
        added = {name: text for name, text in kept_files(world).items() if name not in kept["files"]}
        kept["shared"] = {name: text.replace(url, "@STORE@") for name, text in added.items()}
        texts["files.yaml"] = yaml.dump(kept, Dumper=Blocks, allow_unicode=True, width=float("inf"))
        release.folder.mkdir(parents=True, exist_ok=True)
        for name, text in texts.items():
            release.write(name, text)
    return release.folder
