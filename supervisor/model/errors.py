"""Errors that users and agents read. Each message names the cause and the one safe next step."""


class RigError(Exception):
    """Refused or failed."""

    status = 1


class BadInput(RigError):
    """Bad usage or a bad file."""

    status = 2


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
    """An outage, which whoever is waiting sits out."""


def explain(error: Exception) -> str:
    if isinstance(error, RigError):
        return str(error)
    if not isinstance(error, OSError):
        return f"{type(error).__name__}: {str(error)[:500]}. That is a fault in rig; supervisor.log says where."
    if error.args and isinstance(error.args[0], list):  # Copying a folder gathers an error for each file.
        error = OSError(0, error.args[0][0][-1])
    where = f" ({error.filename})" if error.filename else ""
    advice = "Free some space" if error.strerror and "space" in error.strerror else "Fix that"
    return f"{error.strerror or error}{where}. {advice}, then try again."
