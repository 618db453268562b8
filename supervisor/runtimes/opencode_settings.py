"""Where opencode keeps its files, and what the user's and the project's settings say."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from supervisor.model.errors import RigError
from supervisor.model.text import decode
from supervisor.runtimes.parsing import json_object

CONTENT = "OPENCODE_CONFIG_CONTENT"
FOLDERS = {"CONFIG": ".config", "DATA": ".local/share", "STATE": ".local/state", "CACHE": ".cache"}


def folder(env: Mapping[str, str], kind: str) -> Path:
    """Return one of opencode's folders. `kind` is a key of `FOLDERS`."""
    return Path(env.get(f"XDG_{kind}_HOME") or Path(env.get("HOME", "/"), FOLDERS[kind]), "opencode")


def users_database(env: Mapping[str, str]) -> Path:
    return folder(env, "DATA") / (env.get("OPENCODE_DB") or "opencode.db")


def agent(config: Mapping[str, Any]) -> str:
    """Name the agent that a seat runs as. The one for planning can edit nothing."""
    chosen = str(config.get("default_agent") or "build")
    return "build" if chosen == "plan" else chosen


def model(env: Mapping[str, str], config: Mapping[str, Any]) -> str:
    """Name the model that opencode would start with, as provider/model or provider/model#variant."""
    agents = config.get("agent", {}) | config.get("agents", {})
    recent = _read(folder(env, "STATE") / "model.json").get("recent") or [""]
    chosen = agents.get(agent(config), {}).get("model") or config.get("model") or recent[0]
    if isinstance(chosen, str):
        return chosen
    name = f"{chosen.get('providerID')}/{chosen.get('model') or chosen.get('modelID')}"
    return f"{name}#{chosen['variant']}" if chosen.get("variant") else name


def settings(env: Mapping[str, str], repo: Path | None) -> dict[str, Any]:
    """Merge the layers that can choose a model, in opencode's order."""

    def files(*places: Path | str | None) -> list[Path]:
        return [Path(place, name) for place in places if place for name in ("opencode.json", "opencode.jsonc")]

    paths = [folder(env, "CONFIG") / "config.json", *files(folder(env, "CONFIG"))]
    if env.get("OPENCODE_CONFIG"):
        paths.append(Path(env["OPENCODE_CONFIG"]))
    paths += files(repo, repo / ".opencode" if repo else None, Path(env.get("HOME", "/"), ".opencode"))
    config: dict[str, Any] = {}
    for layer in [*map(_read, paths + files(env.get("OPENCODE_CONFIG_DIR"))), parse(env.get(CONTENT, ""), CONTENT)]:
        config = merged(config, layer)
    return config


def merged(old: Any, new: Any) -> Any:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {key: merged(old.get(key), value) for key, value in new.items()}


def _read(path: Path) -> dict[str, Any]:
    return parse(decode(path.read_bytes(), str(path)), str(path)) if path.is_file() else {}


def parse(text: str, source: str) -> dict[str, Any]:
    """Parse JSON that may have comments and trailing commas."""
    for extra in (r"//[^\n]*|/\*.*?\*/", r",(?=\s*[]}])"):
        text = re.sub(rf'("(?:\\.|[^"\\])*")|{extra}', lambda match: match[1] or "", text, flags=re.S)
    config = json_object(text.strip() or "{}")
    if config is None:
        raise RigError(f"{source} is not a JSON object, so opencode cannot read it. Correct it")
    return config
