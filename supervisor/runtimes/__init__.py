"""One module for each agent CLI. Nothing outside this folder knows how a vendor's program behaves."""

import re
import shutil
from collections.abc import Iterable

from supervisor.model.seats import Seat
from supervisor.model.settings import SeatSpec
from supervisor.runtimes.acp import agents as acp_agents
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
OVER_ACP = (*acp_agents.NAMED, "acp")
NAMES = (*BUILT_IN, *OVER_ACP)
ALIASES = {
    "claude-code": "claude",
    "copilot-cli": "copilot",
    "github-copilot": "copilot",
    "cursor-agent": "cursor",
    "cursor-cli": "cursor",
    "kimi-cli": "kimi",
    "kimi-code": "kimi",
    "qwen-code": "qwen",
}
# A team file's own runtime may have any other name, and then takes the place of the ACP agent of that name.
RESERVED = (*BUILT_IN, "claude-code", "acp", "auto")
AGENTS = ("claude", "codex", "gemini", "pi", "opencode")  # What `auto` picks from, in order.
GUARDED_OVER_ACP = tuple(name for name, agent in acp_agents.NAMED.items() if agent.own_tools)
SKILL_FOLDERS = tuple(runtime.skill_folder for runtime in BUILT_IN.values() if runtime.skill_folder)
FAMILIES = {
    "anthropic": r"claude|opus|sonnet|haiku|fable",
    "openai": r"gpt|codex|\bo\d",
    "google": r"gemini|gemma",
    **{name: name for name in ("deepseek", "glm", "grok", "kimi", "llama", "mistral", "qwen")},
}


def of(seat: Seat) -> Runtime:
    """Return the runtime that drives a seat."""
    if seat.runtime == "acp":
        return acp_agents.recognise(seat.spec.command)(seat)
    if seat.runtime in acp_agents.NAMED and not seat.spec.command:
        return acp_agents.NAMED[seat.runtime](seat)
    return BUILT_IN.get(seat.runtime, Custom)(seat)


def named(name: str) -> Runtime:
    """Return a runtime as a seat with no settings would have it."""
    return of(Seat("", "", "", "", "", name, "", SeatSpec()))


def is_custom(seat: Seat) -> bool:
    """Say whether a seat's runtime is one that its team file describes."""
    return isinstance(of(seat), Custom)


def installed(names: Iterable[str], path: str | None = None) -> list[str]:
    """Return those of these runtimes whose programs are on a PATH."""
    return [name for name in names if shutil.which(named(name).program, path=path)]


def to_choose_from(path: str | None = None) -> list[str]:
    """Return the installed runtimes that a seat which names none may get. ACP agents are the last resort."""
    return installed(AGENTS, path) or installed(GUARDED_OVER_ACP, path)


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
    known = (*BUILT_IN.values(), *acp_agents.NAMED.values())
    return any(runtime.child_variables and re.fullmatch(runtime.child_variables, variable) for runtime in known)
