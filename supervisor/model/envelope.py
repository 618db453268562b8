"""The marks around a typed message.

They carry its id to the agent's prompt hook, which is the receipt. They also keep the text from starting with `/` or
`!`, or ending with `\\`, `@file` or `$word`, all of which the CLIs act on.
"""

import re

from supervisor.model.records import Message

MAX_TYPED = 16 << 10


def wrap(message: Message) -> str:
    text = re.sub(r"\[(?=rig message \d|end from )", "(", message.text)  # Only we write marks.
    if len(data := text.encode()) > MAX_TYPED:
        start = data[: MAX_TYPED - 512].decode(errors="ignore")
        text = f"{start}\n... This is only the start. Read all of it with: rig inbox {message.id}"
    return f"[rig message {message.id} from {message.sender}]\n{text}\n[end from {message.sender}, {ending(message)}"


def ending(message: Message) -> str:
    """Short, because an input box may show only the last few words."""
    return f"rig message {message.id}]"


def receipts(prompt: str) -> list[int]:
    return [int(number) for number in re.findall(r"\[rig message (\d{1,18}) from ", prompt)]
