"""`rig mcp`."""

# The MCP SDK is optional and slow to load, so everything that serves it is imported late.

import os
import sys
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from supervisor.cli import options, output
from supervisor.cli.transport import UPGRADED, call, changes
from supervisor.host import ancestry
from supervisor.host.home import Home
from supervisor.model.errors import RigError

if TYPE_CHECKING:
    from mcp.server import Server


@click.command()
@options.rig
def mcp(rig: str | None) -> None:
    """Serve rig's commands as MCP tools, on standard input and output.

    A seat gets the tools for working on its row. Your own assistant gets the tools for running the team.

    Example: claude mcp add rig -- rig mcp
    """
    # Codex starts its servers with almost no variables. Holding on to the launch id also means that a server which
    # outlives its agent is refused, where by ancestry alone it would become the human.
    if not os.environ.get("RIG_LAUNCH_ID"):
        os.environ.update(ancestry.seat_variables())
    try:
        from supervisor.mcp.server import serve
    except ImportError as error:
        if (error.name or "").partition(".")[0] not in ("mcp", "anyio"):
            raise
        raise RigError(
            "`rig mcp` needs version 2 of the MCP SDK. Install rig with the extra `mcp`: in its source folder, "
            f"run uv tool install --force '.[mcp]' or {sys.executable} -m pip install '.[mcp]'"
        ) from None
    if sys.stdin.isatty():
        output.note("This is for an MCP client to run; see `rig mcp --help`. Ctrl-D ends it.")
    serve(server(rig))


def server(rig: str | None) -> "Server[Any]":
    from supervisor.cli import forward
    from supervisor.client.waiting import Transport
    from supervisor.host.renewal import Renewal
    from supervisor.loop.seat_requests import load_operations
    from supervisor.mcp.server import build

    load_operations()  # While their files are sure to be there.
    renewal = Renewal(Home.find(), __name__)

    def enter() -> click.Context:
        """Return a new context for one call, so that it gets its own connection and its caller is identified again."""
        context = click.Context(mcp)
        if renewal.is_due():
            context.meta[UPGRADED] = partial(forward.send, renewal.home)
        return context

    transport = Transport(call, changes, output.note)
    is_seat = bool(os.environ.get("RIG_LAUNCH_ID"))
    return build(transport, enter, seat=is_seat, rig=rig)
