"""Run an operation for a process that started before rig was upgraded and cannot restart, such as an MCP server.

usage: python -m supervisor.cli.forward <REQUEST
"""

# The operations are imported late, because only the new process may load them.

import json
import subprocess
import sys
from typing import Any

import click

from supervisor.host.home import Home
from supervisor.model.errors import RigError, as_reply
from supervisor.model.text import tail


def send(home: Home, request: dict[str, Any]) -> dict[str, Any]:
    """Run the request with the rig that is installed now. The reply has the same form as a spool's."""
    command = [str(home.python), "-EP", "-m", __name__]
    # Not with sh, which is imported late: the upgrade may have taken our own libraries away.
    process = subprocess.run(command, input=json.dumps(request), capture_output=True, text=True)
    if process.returncode:
        raise RigError(f"rig has been upgraded, and the new one failed: {tail(process.stderr, 1)}")
    return dict(json.loads(process.stdout))


def main() -> None:
    from supervisor.cli.transport import call
    from supervisor.loop.seat_requests import load_operations
    from supervisor.ops import OPERATIONS

    request = json.load(sys.stdin)
    load_operations()
    reply: dict[str, Any]
    try:
        operation = OPERATIONS.get(request["operation"])
        if not operation:
            raise RigError("rig has been upgraded, and no longer has this tool. Restart its MCP server.")
        with click.Context(click.Command("forward")):
            reply = {"result": call(operation.run, *request["args"], **request["options"])}
    except (RigError, OSError) as error:
        reply = as_reply(error)
    json.dump(reply, sys.stdout)


if __name__ == "__main__":
    main()
