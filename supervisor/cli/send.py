"""`rig send SEAT TEXT` without click, whose import would be a fifth of the time until the agent has its prompt."""

import os
from pathlib import Path

from supervisor.host.home import Home
from supervisor.opening import open_context
from supervisor.ops import messages
from supervisor.session import Data, Session, calling_seat


def standing(message: Data) -> str:
    reason = f" ({message['reason']})" if message["reason"] else ""
    joined = f". It is now part of row {message['row']}" if message["row"] else ""
    return f"Message {message['id']} to {message['seat']}: {message['state']}{reason}{joined}"


def sent(words: list[str]) -> bool:
    """False, with nothing done, for any option or a store that is out of this process's reach."""
    plain = len(words) > 1 and words[0] and not any(word.startswith("-") for word in words)
    if not plain or os.environ.get("RIG_URL") or os.environ.get("RIG_SPOOL"):
        return False
    try:
        folder = Path.cwd()
    except FileNotFoundError:
        return False
    with open_context(Home.find()) as context:
        session = Session(context, calling_seat(context), folder)
        (message,) = messages.send(session, " ".join(words[1:]), words[0])
    print(standing(message), flush=True)
    return True
