"""One module for each agent CLI. Nothing outside this folder knows how a vendor's program behaves."""

import re

from supervisor.model.seats import Seat
from supervisor.runtimes.base import Runtime
from supervisor.runtimes.claude import Claude
from supervisor.runtimes.codex import Codex
from supervisor.runtimes.custom import Custom, Scripted, Terminal
from supervisor.runtimes.gemini import Gemini
from supervisor.runtimes.opencode import Opencode
from supervisor.runtimes.pi import Pi

BUILT_IN: dict[str, type[Runtime]] = {
    "claude": Claude,
    "codex": Codex,
    "gemini": Gemini,
    "pi": Pi,
    "opencode": Opencode,
    "scripted": Scripted,
    "terminal": Terminal,
}
ALIASES = {"claude-code": "claude"}
AGENTS = ("claude", "codex", "gemini", "pi", "opencode")  # What `auto` picks from, in order.
SKILL_FOLDERS = tuple(runtime.skill_folder for runtime in BUILT_IN.values() if runtime.skill_folder)
FAMILIES = {
    "anthropic": r"claude|opus|sonnet|haiku|fable",
    "openai": r"gpt|codex|\bo\d",
    "google": r"gemini|gemma",
    **{name: name for name in ("deepseek", "glm", "grok", "kimi", "llama", "mistral", "qwen")},
}


def of(seat: Seat) -> Runtime:
    """Return the runtime that drives a seat."""
    return BUILT_IN.get(seat.runtime, Custom)(seat)


def family_of_model(model: str | None) -> str:
    """Return the maker of a model, or an empty string if its name does not tell."""
    return next((name for name, pattern in FAMILIES.items() if re.search(pattern, (model or "").lower())), "")


def family(runtime: str, model: str | None) -> str:
    """Return the maker of a model. If its name does not tell, go by the runtime."""
    return family_of_model(model) or BUILT_IN.get(runtime, Custom).family or runtime


def is_marker(variable: str) -> bool:
    """Say whether an agent CLI sets this variable for its children.

    An agent that inherits such a variable takes itself for a child.
    """
    return any(
        runtime.child_variables and re.fullmatch(runtime.child_variables, variable) for runtime in BUILT_IN.values()
    )
