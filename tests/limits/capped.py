"""Runs one command, request or tool call under a cap on memory and CPU time. It exits 0 only if that was accepted.

usage: python -m tests.limits.capped JOB.json
"""

import json
import os
import resource
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

MEMORY = 1 << 30
CPU_SECONDS = 10


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    if sys.platform == "linux":  # macOS has no cap on memory.
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))


def accepted(*_, **__):
    """In place of starting the supervisor."""
    os._exit(0)


def command(words, seat=None):
    from supervisor.cli.main import main

    sys.argv = ["rig", *words]
    mock.patch("supervisor.cli.transport.calling_seat", lambda context: seat and context.seat(seat)).start()
    main()


def request(method, path, headers=None, body=None, spaces=0):
    """`spaces` is the size of a body that gives no length in advance."""
    from tests.support.web import Served

    world = SimpleNamespace(state=Path(os.environ["RIG_HOME"]), env=dict(os.environ))
    if spaces:
        body = (b" " * min(1 << 20, spaces - sent) for sent in range(0, spaces, 1 << 20))
    with Served(world, webhook_secret="a-dummy-secret") as api:
        reply = api.request(method, path, body, headers=headers)
    sys.exit(f"{reply.status} {reply.text}" if 400 <= reply.status < 500 else 0)


def tool(name, arguments):
    import anyio
    from mcp import ClientSession, StdioServerParameters, stdio_client

    async def call():
        server = StdioServerParameters(command=sys.executable, args=["-m", "supervisor", "mcp"], env=dict(os.environ))
        async with stdio_client(server) as streams, ClientSession(*streams) as session:  # It inherits the caps.
            await session.initialize()
            return await session.call_tool(name, arguments)

    result = anyio.run(call)
    sys.exit(result.content[0].text if result.is_error else 0)


if __name__ == "__main__":
    job = json.loads(Path(sys.argv[1]).read_text())
    cap()
    mock.patch("supervisor.host.daemon.start", side_effect=accepted).start()
    {"command": command, "request": request, "tool": tool}[job.pop("kind")](**job)
