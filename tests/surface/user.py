"""Running the commands in this process, which is ten times quicker, as a World's user or as one of its seats."""

import json
import os
import shlex
from contextlib import chdir
from unittest import mock

import click
from click.testing import CliRunner

from supervisor.cli.root import rig


def command_of(words):
    """Such as `rig queue list`."""
    path = ["rig"]
    command = rig
    for word in words:
        if not isinstance(command, click.Group) or word not in command.list_commands(context := click.Context(command)):
            break
        path.append(word)
        command = command.get_command(context, word)
    return " ".join(path)


class User:
    def __init__(self, world):
        self.world = world

    def run(self, line, seat=None, status=0, input=""):
        env, folder = (seat.env, seat.env["PWD"]) if seat else (self.world.env, self.world.repo)
        with mock.patch.dict(os.environ, env, clear=True), chdir(folder):
            done = CliRunner().invoke(rig, shlex.split(line), input, catch_exceptions=False)
        assert status in (None, done.exit_code), f"rig {line} exited with {done.exit_code}:\n{done.output}"
        return done.stdout

    def json(self, line, **how):
        return json.loads(self.run(f"{line} --json", **how))
