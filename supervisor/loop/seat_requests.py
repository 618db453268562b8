"""Running the commands that seats leave in their spools."""

import importlib
import logging
import pkgutil
from functools import cache

from supervisor import ops
from supervisor.context import Context
from supervisor.host import spool
from supervisor.model.errors import BadInput, RigError, as_reply
from supervisor.ops import OPERATIONS
from supervisor.seats import sandbox
from supervisor.session import Session, seat_of

log = logging.getLogger(__name__)


def load_operations(only: str | None = None) -> None:
    """Import the modules of operations, or only the one that has the operation of this name."""
    for module in _modules():
        if only is None or only.startswith(f"{module}."):
            importlib.import_module(f"{ops.__name__}.{module}")


@cache
def _modules() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(ops.__path__)]


def serve(context: Context, seat: str, item: spool.Item) -> None:
    """The caller is the seat whose folder it is, whatever the request says."""
    request = spool.take(item)
    if request is None:
        return
    reply: dict[str, object] = {"error": "The supervisor could not run that command. Tell the user.", "status": 1}
    try:
        caller = seat_of(context, item.launch)
        if caller.name != seat:
            raise RigError("That launch id belongs to another seat. Do not change RIG_LAUNCH_ID.")
        name = str(request.get("operation"))
        load_operations(name)
        operation = OPERATIONS.get(name)
        if not operation:
            raise BadInput("The supervisor does not know that command. Ask the user to restart it.")
        if caller.spec.sandbox:
            sandbox.catch_up(context, caller)
        reply = {
            "result": operation.run(Session(context, caller), *request.get("args", ()), **request.get("options", {}))
        }
    except RigError as error:
        reply = as_reply(error)
    except Exception as error:
        log.error("a command of %s: %s", seat, error, exc_info=not isinstance(error, OSError))
        reply = as_reply(error)
    finally:
        spool.answer(item, reply)
