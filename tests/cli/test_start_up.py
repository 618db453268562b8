"""An everyday command loads no heavy library, whose import would cost more than the command."""

import subprocess
import sys

import pytest

from supervisor.cli.root import MODULES

HEAVY = {"fastapi", "git", "jinja2", "libtmux", "pydantic", "rich", "sh", "textual", "yaml"}


@pytest.mark.parametrize("command", ["queue", "send", "ps", "next", "asks", "wait"])
def test_an_everyday_command_loads_no_heavy_library(command):
    code = f"import sys, supervisor.cli.root, supervisor.cli.{MODULES[command]}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], env={}, capture_output=True, text=True, check=True).stdout
    assert HEAVY & set(loaded.split()) == set()


def test_submitting_loads_git_and_nothing_else_that_is_heavy():
    code = "import sys, supervisor.cli.stages, supervisor.work.submit; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], env={}, capture_output=True, text=True, check=True).stdout
    assert (HEAVY | {"markdown_it"}) & set(loaded.split()) <= {"git"}


def test_the_supervisor_starts_without_the_readers_of_team_files_and_plans():
    code = "import sys, supervisor.loop.process; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], env={}, capture_output=True, text=True, check=True).stdout
    assert {"pydantic", "markdown_it", "fastapi", "textual"} & set(loaded.split()) == set()
