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


@cache
def load_operations() -> None:
    for module in pkgutil.iter_modules(ops.__path__):
        importlib.import_module(f"{ops.__name__}.{module.name}")


def serve(context: Context, seat: str, item: spool.Item) -> None:
    """The caller is the seat whose folder it is, whatever the request says."""
    request = spool.take(item)
    if request is None:
        return
    load_operations()
    reply: dict[str, object] = {"error": "The supervisor could not run that command. Tell the user.", "status": 1}
    try:
        caller = seat_of(context, item.launch)
        if caller.name != seat:
            raise RigError("That launch id belongs to another seat. Do not change RIG_LAUNCH_ID.")
        operation = OPERATIONS.get(str(request.get("operation")))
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
