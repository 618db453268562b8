"""The public surface as facts, each a subject, a kind and an item, so that one more is told from one less."""

import click

from supervisor.cli.root import rig
from supervisor.host.home import Home
from supervisor.mcp import server, tool_lists
from supervisor.model.seats import ContextUsage, Quota
from supervisor.model.usage import Usage
from supervisor.spec.json_schema import team_schema
from supervisor.web import app, board, sign_in, webhook
from supervisor.web.settings import Settings
from tests.surface.tour import Tour

# Objects whose keys are data; and seats, as `rig ps --nodes` has them, that are there only by chance.
OPEN = {"seat_states", "row_states", "contract", "notes", "outcomes", "data", "counts", "troubled[]"}
# Commands and routes with JSON that the tour does not take, and why not.
UNTOURED = {
    "rig mission land": "it needs a mission that was called off, and prints it as `rig mission branch` does",
    "rig proof visual": "it needs Chromium, and prints a proof as `rig proof add` does",
    "rig templates schema": "it prints the team file's schema, which is listed by itself",
    "GET /api/events/stream": "it never ends, and sends the objects of GET /api/events",
}
ENDINGS = ("ps", "queue show 999", "gate 5", "ps --no-such-option", "up no-such-file.yaml", "wait 2 --timeout 0s")
SHAPES = {list: "(array)", dict: "(object)"}
REQUIRED = "!"


def commands(command=rig, name="rig"):
    yield name, command
    for word in command.list_commands(context := click.Context(command)) if isinstance(command, click.Group) else ():
        yield from commands(command.get_command(context, word), f"{name} {word}")


def command_line():
    for name, command in commands():
        yield name, "takes", "--help"
        arguments = [one for one in command.params if isinstance(one, click.Argument)]
        for one in command.params:
            spellings = [f"#{arguments.index(one) + 1}"] if one in arguments else [*one.opts, *one.secondary_opts]
            flag = getattr(one, "is_flag", False)
            choices = getattr(one.type, "choices", ())
            kind = next((kind for kind in ("integer", "float") if kind in one.type.name), "text")
            value = "" if flag else f":{kind}" + "..." * (one.multiple or one.nargs < 0)
            default = [f"(default:{one.default})"] * (not flag and isinstance(one.default, str | int))
            for word in spellings:
                marks = (value, *default, *[REQUIRED] * one.required, *(f"={choice}" for choice in choices))
                yield from ((name, "takes", word + mark) for mark in marks)


def forms(schema, document, path=""):
    """Each path in a JSON Schema with each type, word and default that it has, and whether it is required."""
    if "$ref" in schema:
        target = document
        for part in schema["$ref"].split("/")[1:]:
            target = target[part]
        yield from forms(target, document, path)
    for option in (*schema.get("anyOf", ()), *schema.get("allOf", ())):
        yield from forms(option, document, path)
    kinds = schema.get("type", [])
    yield from ((path, f":{kind}") for kind in ([kinds] if isinstance(kinds, str) else kinds) if kind != "null")
    yield from ((path, f"={word}") for word in schema.get("enum", ()))
    if schema.get("default") not in (None, [], {}):
        yield path, f"(default:{schema['default']})"
    for key in schema.get("required", ()):
        yield f"{path}.{key}".lstrip("."), REQUIRED
    for key, inner in schema.get("properties", {}).items():
        yield from forms(inner, document, f"{path}.{key}".lstrip("."))
    for key, suffix in (("items", "[]"), ("additionalProperties", ".*"), ("propertyNames", ".<key>")):
        found = schema.get(key)
        for inner in found if isinstance(found, list) else [found]:
            yield from forms(inner, document, path + suffix) if isinstance(inner, dict) else ()


def arguments(schema, document, path=""):
    return (key + form for key, form in forms(schema, document, path) if key)


def team_file():
    schema = team_schema()
    found = set(forms(schema, schema))
    switches = {path for path, form in found if form == ":boolean"} & {path for path, form in found if form == "=yes"}
    for path, form in found:
        # Every way to spell a switch would bury the rest.
        if path and not (path in switches and form.startswith("=") and not path.endswith(("notes", "contract"))):
            yield "team file", path, form.removeprefix(":")


def routes(home):
    document = app.make(Settings(home)).openapi()
    for path, methods in document["paths"].items():
        for method, route in methods.items():
            name = f"{method.upper()} {path}"
            yield from ((name, "status", status) for status in route["responses"] if status.startswith("2"))
            for one in route.get("parameters", ()):
                yield from ((name, one["in"], item) for item in arguments(one["schema"], document, one["name"]))
                yield from [(name, one["in"], one["name"] + REQUIRED)] * one["required"]
            for body in route.get("requestBody", {}).get("content", {}).values():
                yield from ((name, "body", item) for item in arguments(body["schema"], document))
    for route in (*board.router.routes, *sign_in.router.routes, *webhook.router.routes):
        yield from ((f"{method} {route.path}", "is", "served") for method in route.methods)


def tools():
    for whom, menu in (("seat", tool_lists.FOR_SEAT), ("user", tool_lists.FOR_USER)):
        for tool in map(server.describe, menu):
            yield f"MCP {tool.name}", "for", whom
            yield from ((f"MCP {tool.name}", "takes", item) for item in arguments(tool.input_schema, tool.input_schema))


def declared(folder):
    """What can be listed without running anything."""
    return {*command_line(), *team_file(), *routes(Home(folder)), *tools()}


def keys(value, path=""):
    if isinstance(value, list):
        for item in value:
            yield from keys(item, path and f"{path}[]")
    elif isinstance(value, dict) and path.rpartition(".")[2] not in OPEN:
        for key, item in value.items():
            yield (inner := f"{path}.{key}".lstrip("."))
            yield from keys(item, inner)


def spend(session):
    """In place of a real CLI, which would report this and take many seconds over it."""
    seat = session.seat("builder")
    session.store.usage.add(Usage(0, "shop", seat.name, 1, 100, 10, 1, 0.5))
    session.store.seats.update(seat, usage=ContextUsage(10, quota={"weekly": Quota(5, 1 << 32)}))


def observed(world, url):
    """The keys of real replies, and the exit statuses of real processes."""
    tour = Tour(world)
    tour.work()
    world.look(spend)
    tour.look()
    with tour.start_heavy_job() as job:
        job.kill()
    facts = {("exit status", f"rig {line}", str(world.rig(*line.split(), status=None).returncode)) for line in ENDINGS}
    tour.rig("resume shop")
    tour.stop()
    for room in tour.user.json("room list"):
        tour.rig(f"remove {room['rig']}")
    tour.share(url)
    tour.each("host drain", "host remove first")
    for (subject, form), replies in tour.replies.items():
        kind = f"json with {form}" if form else "json"
        facts |= {(subject, kind, key) for reply in replies for key in (SHAPES[type(reply)], *keys(reply))}
    return facts


def is_observed(fact):
    return fact[0] == "exit status" or fact[1].startswith("json")


def reporting(facts):
    """The subjects that answer in JSON."""
    return {subject for subject, kind, item in facts if item == "--json" or kind == "status"}
