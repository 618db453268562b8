"""Several worlds that share a store and a git remote."""

from contextlib import ExitStack, closing

from tests.support.world import Puppet, World, until


class Hosts(ExitStack):
    """The first is the given world, and the only one that has a clone to begin with."""

    def __init__(self, first, url, *names, make=lambda name: World()):
        super().__init__()
        self.first = first
        self.remote = first.root / "remote.git"
        first.git("clone", "-q", "--bare", first.repo, self.remote)
        first.git("remote", "add", "origin", self.remote)
        self.worlds = {"one": first} | {name: self.enter_context(closing(make(name))) for name in names}
        for world in self.worlds.values():
            world.env["RIG_STORE"] = url

    def join(self, name, *options):
        return self.worlds[name].json("host", "join", "--name", name, *options)

    def up(self, *members, land=(), **settings):
        return self.first.up(*members, land={"push": True, **dict(land)}, **settings)

    def seat(self, name, host=None):
        """As its own host sees it, once it is ready there. Every puppet keeps its files in the first world."""
        node = Puppet(self.first, f"dev-{name}@shop")
        found = until(lambda: (now := node.status())["pid"] and host in (None, now["host"]) and now)
        node.world = self.worlds[found["host"]]
        until(lambda: node.heard("start") and node.heard("start")[-1]["pid"] == found["pid"])
        return node

    def git(self, *words):
        return self.first.git(*words, cwd=self.remote)

    def __exit__(self, *details):
        logs = "".join(world.log() for world in self.worlds.values())
        print(logs)
        super().__exit__(*details)
        assert "Traceback" not in logs
