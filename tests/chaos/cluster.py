"""A chaos run's ground on three machines, which share a PostgreSQL server and a git remote."""

import shutil
from contextlib import closing

from supervisor.store.postgres import close_spare
from tests.chaos import project
from tests.chaos.ground import Ground
from tests.support.hosts import Hosts
from tests.support.network import HUB, Machine, Network
from tests.support.postgres import Postgres

NAMES = ("one", "two", "three")


class Cluster(Ground, Machine):
    """It is itself the first machine, which has the user's clone and the small disk."""

    SUPERVISE = Ground.SUPERVISE | {"lost_after": "20s", "checkpoint_every": "5s"}

    def __init__(self, stack, seats, own_disk):
        self.network = network = stack.enter_context(Network(*NAMES))
        self.database = stack.enter_context(closing(Postgres(network.address(HUB), network.enter(HUB))))
        stack.callback(close_spare)
        url = self.database.database()
        nearby = self.database.nearby(url)
        super().__init__(stack, seats, own_disk, enter=network.enter("one"), nearby=nearby)
        others = {name: stack.enter_context(closing(Machine(network.enter(name), nearby))) for name in NAMES[1:]}
        team = Hosts(self, url, *others, make=others.get)
        self.hosts = team.worlds
        self.trunk_repo = team.remote
        self.settings = {"land": {"push": True}}
        team.git("config", "core.logAllRefUpdates", "true")
        self.git("lfs", "push", "--all", "origin")
        self.checkout = self.root / "colleague"
        self.git("clone", "-q", team.remote, self.checkout)
        for name, host in self.hosts.items():
            if host is not self:
                project.equip(host)
                shutil.rmtree(host.repo / ".git")  # From another repository, a command would have to name the rig.
            team.join(name)

    def publish(self):
        """A commit that cannot be pushed now goes with the next."""
        steps = ("pull -q --rebase", "push -q")
        return not any(self.run("git", *step.split(), cwd=self.checkout, status=None).returncode for step in steps)
