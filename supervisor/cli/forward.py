"""Running an operation for a process of an earlier rig, such as an MCP server, which cannot restart in mid-session.

usage: python -m supervisor.cli.forward <REQUEST
"""

import json
import subprocess
import sys
from typing import Any

import click

from supervisor.host.home import Home
from supervisor.model.errors import RigError, as_reply
from supervisor.model.text import tail


def send(home: Home, request: dict[str, Any]) -> dict[str, Any]:
    """Have the rig that is installed now run it. The reply is as from a spool."""
    words = [str(home.python), "-EP", "-m", __name__]
    # Not with sh, which is imported late: the upgrade may have taken our own libraries away.
    done = subprocess.run(words, input=json.dumps(request), capture_output=True, text=True)
    if done.returncode:
        raise RigError(f"rig has been upgraded, and the new one failed: {tail(done.stderr, 1)}")
    return dict(json.loads(done.stdout))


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
