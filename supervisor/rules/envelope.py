"""The marks around a typed message.

They carry its id to the agent's prompt hook, which is the receipt. They also keep the text from starting with `/` or
`!`, or ending with `\\`, `@file` or `$word`, all of which the CLIs act on.
"""

import re
from collections.abc import Sequence

from supervisor.model.messages import Message, News

MAX_TYPED = 16 << 10
MAX_PREFACE = 8 << 10
CONTINUATION = "[rig reminder]"  # Starts what a stop hook says, which a CLI may report as if it were a prompt.


def wrap(message: Message) -> str:
    """Return a message as it is typed, between its marks."""
    text = _without_marks(message.text)
    data = text.encode()
    if len(data) > MAX_TYPED:
        start = data[: MAX_TYPED - 512].decode(errors="ignore")
        text = f"{start}\n... This is only the start. Read all of it with: rig inbox {message.id}"
    if message.preface:
        text = f"{preface(message.preface)}\n\n{text}"
    return f"[rig message {message.id} from {message.sender}]\n{text}\n[end from {message.sender}, {ending(message)}"


def preface(news: Sequence[News]) -> str:
    return "\n".join(f"(News from rig: {_without_marks(item.text)})" for item in news)


def _without_marks(text: str) -> str:
    """Spoil whatever looks like one of rig's marks, so that no text can forge one."""
    return re.sub(r"\[(?=rig message \d|end from )", "(", text)


def ending(message: Message) -> str:
    """Return a message's last words. They are short, because an input box may show only a few."""
    return f"rig message {message.id}]"


def receipts(prompt: str) -> list[int]:
    """Return the ids of the messages in a prompt that an agent has received."""
    return [int(number) for number in re.findall(r"\[rig message (\d{1,18}) from ", prompt)]
