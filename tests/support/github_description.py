"""Checks an exchange against GitHub's OpenAPI description, which scripts/test fetches."""

import json
import sys
from functools import cache
from pathlib import Path

PATH = Path(sys.prefix, "github/api.github.com.json")
TYPES = {"string": str, "integer": int, "number": int | float, "boolean": bool, "array": list, "object": dict}


@cache
def description():
    return json.loads(PATH.read_bytes())


def resolved(node):
    if "$ref" not in node:
        return node
    _, _, kind, name = node["$ref"].split("/")
    return description()["components"][kind][name]


def misfits(value, schema, where, whole):
    """Unlike a validator, it refuses a key that is not described. Unless `whole`, it lets required ones be left out."""
    schema = resolved(schema)
    if value is None:
        nullable = any(resolved(one).get("nullable") for one in (schema, *schema.get("anyOf", ())))
        return [] if nullable else [f"{where} may not be null"]
    if "allOf" in schema:
        schema = {"properties": {k: v for one in schema["allOf"] for k, v in resolved(one)["properties"].items()}}
    options = schema.get("oneOf") or schema.get("anyOf")
    if options and "properties" not in schema:
        return min((misfits(value, one, where, whole) for one in options), key=len)
    if not isinstance(value, TYPES[schema.get("type", "object")]) or value not in schema.get("enum", [value]):
        return [f"{where} may not be {value!r}"]
    if isinstance(value, list):
        return [fault for item in value for fault in misfits(item, schema["items"], f"{where}[]", whole)]
    if not isinstance(value, dict):
        return []
    known = schema.get("properties", {})
    found = [f"{where} lacks {key}" for key in schema.get("required", ()) if whole and key not in value]
    found += [f"{where} has no {key}" for key in value.keys() - known.keys()]
    return found + [
        one for key in value.keys() & known.keys() for one in misfits(value[key], known[key], f"{where}.{key}", whole)
    ]


def faults(method, template, query, body, status, reply):
    where = f"{method} {template}"
    operation = description()["paths"].get(template, {}).get(method.lower())
    if not operation:
        return [f"{where} does not exist"]
    parameters = {resolved(one)["name"] for one in operation["parameters"]}
    found = [f"{where} takes no {name}" for name in query.keys() - parameters]
    if body is not None:
        found += misfits(body, operation["requestBody"]["content"]["application/json"]["schema"], f"{where} body", True)
    if str(status) not in operation["responses"]:
        return [*found, f"{where} never gives {status}"]
    if reply is not None:
        schema = resolved(operation["responses"][str(status)])["content"]["application/json"]["schema"]
        found += misfits(reply, schema, f"{where} reply", False)
    return found
