"""Everyday commands load none of the web's libraries."""

import sys


def test_everyday_commands_import_neither_pydantic_nor_fastapi(world):
    commands = ("asks", "events", "messages", "queue", "queue_steering", "rigs", "seats", "stages")
    modules = ", ".join(f"supervisor.cli.{name}" for name in commands)
    program = f"import sys, {modules}; print(*sorted({{'click', 'pydantic', 'fastapi'}} & set(sys.modules)))"
    assert world.run(sys.executable, "-c", program).stdout.split() == ["click"]
