"""The server: describing the tools, and running one."""

import json
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from importlib.metadata import version
from typing import Any

import anyio
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from pydantic import ValidationError
from pydantic.json_schema import GenerateJsonSchema

from supervisor.client.waiting import Transport
from supervisor.mcp.tool import OnRig, Tool, ToolCall
from supervisor.mcp.tool_lists import FOR_SEAT, FOR_USER, TO_SEAT, TO_USER
from supervisor.model.errors import BadInput, RigError, explain
from supervisor.model.text import clean, suggest
from supervisor.ops import rig_scope

MAX_CALLS = 64
# Opens the context that the transport needs, on the thread that runs the call.
Enter = Callable[[], AbstractContextManager[object]]


class Plain(GenerateJsonSchema):
    """Generates short schemas with one type for each argument, which is all that some models' APIs accept."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> dict[str, Any]:
        generated = super().default_schema(schema)
        return {key: value for key, value in generated.items() if key != "default" or value}


def describe(tool: type[Tool]) -> types.Tool:
    schema = tool.model_json_schema(schema_generator=Plain)
    del schema["title"]
    hints = types.ToolAnnotations(
        read_only_hint=tool.effect == "reads", destructive_hint=tool.effect == "destroys", open_world_hint=False
    )
    text = " ".join(schema.pop("description").split())
    return types.Tool(name=tool.called(), description=text, input_schema=schema, annotations=hints)


def _parse(tool: type[Tool], arguments: Mapping[str, Any], rig: str | None) -> Tool:
    if rig and "rig" in tool.model_fields and not arguments.get("rig"):
        arguments = {**arguments, "rig": rig}
    try:
        return tool.model_validate({name: value for name, value in arguments.items() if value is not None})
    except ValidationError as error:
        faults = "; ".join(
            f"{'.'.join(map(str, problem['loc']))[:80]}: {problem['msg']}" for problem in error.errors()[:10]
        )
        raise BadInput(f"{faults}. {tool.called()} takes: {', '.join(tool.model_fields) or 'nothing'}") from None


def _run(transport: Transport, enter: Enter, tool: Tool, rig: str | None) -> list[str]:
    tool_call = ToolCall(transport, tool.wait_seconds())
    with enter():
        named = tool.rig if isinstance(tool, OnRig) else rig
        numbers = tool.numbers()
        if named and numbers:
            tool_call.call(rig_scope.confirm, named, numbers)
        return [json.dumps(tool.run(tool_call), ensure_ascii=False), *tool_call.notes]


def build(transport: Transport, enter: Enter, *, seat: bool, rig: str | None = None) -> Server[Any]:
    """Build the server. `seat` chooses only which tools are offered; each operation checks its own caller."""
    tools = {tool.called(): tool for tool in (FOR_SEAT if seat else FOR_USER)}
    # Not anyio's default pool, which also reads and writes the pipes: waits that filled it would stop the server.
    threads = anyio.CapacityLimiter(MAX_CALLS)

    async def list_tools(_: ServerRequestContext[Any], __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(map(describe, tools.values())))

    async def call_tool(_: ServerRequestContext[Any], call: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            if call.name not in tools:
                raise BadInput(f"You have no tool {call.name[:80]}. {suggest(call.name[:80], tools)}")
            if not threads.available_tokens:
                raise RigError(f"{MAX_CALLS} calls are already running. Let some of them end, then try again.")
            tool = _parse(tools[call.name], call.arguments or {}, rig)
            texts = await anyio.to_thread.run_sync(_run, transport, enter, tool, rig, limiter=threads)
            failed = False
        except (RigError, OSError) as error:
            fields = tools[call.name].model_fields if call.name in tools else ()
            texts = [clean(error.naming_fields(fields) if isinstance(error, RigError) else explain(error))]
            failed = True
        return types.CallToolResult(content=[types.TextContent(text=text) for text in texts], is_error=failed)

    instructions = TO_SEAT if seat else TO_USER
    return Server(
        "rig", version=version("rig"), instructions=instructions, on_list_tools=list_tools, on_call_tool=call_tool
    )


def serve(server: Server[Any]) -> None:
    """Serve on standard input and output.

    The SDK moves the pipes off descriptors 0 and 1, so no stray print or child process can write to them.
    """

    async def main() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(main)
