"""A row at the desk whose builder runs shell commands, and follows the advice of a refusal to the letter."""

import random
import re
import string
from pathlib import Path

import pytest

from supervisor.guard import verdicts
from supervisor.guard.policy import Policy
from supervisor.model.errors import RigError
from supervisor.ops import gates, stages

COMMIT = "; git add -A; git commit -qm Work"


def noise(length, seed=0):
    return "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=length))


class Builder:
    def __init__(self, desk, **fields):
        self.desk = desk
        self.world = desk.world
        self.number = desk.create(**fields)
        self.session = desk.held(self.number)
        self.tree = Path(self.session.caller.worktree)

    @property
    def row(self):
        return self.desk.row(self.number)

    def sh(self, script, status=0):
        return self.world.run("sh", "-ec", script, cwd=self.tree, status=status).stdout.strip()

    def done(self, **notes):
        return stages.done(self.desk.held(self.number), None, "Built", notes)

    def refusal(self, **notes):
        with pytest.raises(RigError) as refused:
            self.done(**notes)
        return str(refused.value)

    def follow(self, advice, between="true"):
        """Run each git command of the advice, if the guard lets a seat. `between` is done before the last."""
        commands = re.findall(r"(?m): (git .*)$", advice)
        policy = Policy(str(self.tree), repo=str(self.world.repo), writable=[str(self.tree)], trunks=["main"])
        assert [verdicts.command(policy, command, str(self.tree)) for command in commands] == [None] * len(commands)
        for command in (*commands[:-1], between, commands[-1]):
            self.sh(command)

    def gate(self, name="history"):
        return next(one for one in gates.show(self.desk.human, self.number) if one["gate"] == name)

    def finish(self):
        """Approve it, and return its state once the train has been."""
        self.desk.approve(self.number)
        self.desk.settle()
        return self.row.state

    def lands(self, script="true", **notes):
        self.sh(script)
        self.done(**notes)
        return self.finish() == "done"
