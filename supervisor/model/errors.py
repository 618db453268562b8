"""Errors that users and agents read. Each message names the cause and the one safe next step."""

from collections.abc import Container
from typing import Any, NamedTuple


class FieldName(NamedTuple):
    """A part of an error's message that names an argument. Each face spells it as its own callers do."""

    name: str
    metavar: str = ""

    def __str__(self) -> str:
        """Spell it as the command line does."""
        return f"--{self.name.replace('_', '-')} {self.metavar}".rstrip()


class RigError(Exception):
    """Refused or failed. The message may come in parts, so that some of them can be a `FieldName`."""

    status = 1

    def __str__(self) -> str:
        return "".join(map(str, self.args))

    def naming_fields(self, fields: Container[str]) -> str:
        """Return the message for a caller who gives these as JSON fields. Any other stays a command's option."""
        parts = []
        for part in self.args:
            is_field = isinstance(part, FieldName) and part.name in fields
            parts.append(f"`{part.name}`" if is_field else str(part))
        return "".join(parts)


class BadInput(RigError):
    """Bad usage or a bad file."""

    status = 2


class NoTasks(BadInput):
    """A file that was to be a plan is only prose."""


class BadItem(BadInput):
    """One item of an import cannot become a row, and so none does."""

    def __init__(self, place: str, problem: str) -> None:
        super().__init__(f"{place}: {problem} Nothing was imported.")
        self.problem = problem


class NotFound(RigError):
    """There is no such rig, seat, row, message or ask."""


class TimedOut(RigError):
    status = 3


class Interrupted(RigError):
    """The supervisor gave up a job because its reason had gone. Nobody is to blame."""


class StoreError(RigError):
    def __init__(self, problem: str, advice: str = "") -> None:
        super().__init__(f"{problem} {advice}" if advice else problem)
        self.problem = problem  # For a caller that has better advice.


class Unreachable(StoreError, Interrupted):
    """The store is out of reach. Whoever is waiting for something goes on waiting."""


def explain(error: Exception) -> str:
    """Put any error into words for the user, with what to do about it."""
    if isinstance(error, RigError):
        return str(error)
    if not isinstance(error, OSError):
        return f"{type(error).__name__}: {str(error)[:500]}. That is a fault in rig; supervisor.log says where."
    if error.args and isinstance(error.args[0], list):  # Copying a folder gathers an error for each file.
        error = OSError(0, error.args[0][0][-1])
    where = f" ({error.filename})" if error.filename else ""
    advice = "Free some space" if error.strerror and "space" in error.strerror else "Fix that"
    return f"{error.strerror or error}{where}. {advice}, then try again."


def as_reply(error: Exception) -> dict[str, Any]:
    """Put an error into the JSON reply to a call from another process."""
    if not isinstance(error, RigError):
        return {"error": explain(error), "status": 1}
    parts = [part if isinstance(part, FieldName) else str(part) for part in error.args]
    return {"error": str(error), "parts": parts, "status": error.status, "outage": isinstance(error, Unreachable)}


def from_reply(reply: dict[str, Any]) -> RigError:
    """Make again the error that `as_reply` was given."""
    parts = [part if isinstance(part, str) else FieldName(*part) for part in reply.get("parts", [reply["error"]])]
    error = Unreachable(reply["error"]) if reply.get("outage") else RigError(*parts)
    error.status = reply["status"]
    return error


def result_of(reply: dict[str, Any]) -> Any:
    """Return the result of an operation that ran elsewhere, or raise its error."""
    if "error" in reply:
        raise from_reply(reply)
    return reply["result"]
