"""The home that a seat's Gemini CLI runs in.

No flag adds settings, and the system-wide file must belong to root. So each seat gets a home of its own, with links to
the user's login, instructions and extensions, and the user's settings under ours.
"""

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from supervisor.model.errors import RigError
from supervisor.model.text import decode
from supervisor.runtimes.launching import LaunchContext

EVENTS = ("SessionStart", "Notification", "AfterTool", "AfterAgent")
UNSHARED = r"tmp|history|skills|installation_id|(settings|projects|state)\.json.*"
HOOK_NAME = "rig"
QUESTION_TOOL = "ask_user"
ROLE = "RIG-ROLE.md"
POLICY_FILE = "gemini-policy.toml"
SETTINGS_FILE = "gemini-settings.json"
REMIND = "remind"  # While this file is not empty, the next prompt carries the reminder.
PASSED = "GEMINI_CLI_RIG_"  # It hides whatever looks secret from an MCP server, unless the name starts like this.
AS_CONTEXT = "import json; print(json.dumps({'hookSpecificOutput': {'additionalContext': open(0).read()}}))"
ADVICE = (
    "In the messages that you are sent, `\\@` stands for a plain at sign. "
    "Your file tools reach only your workspace folders, and refuse some files in them, such as `.env.test`, those in "
    "`node_modules` and at times build files. That is no rule of this team: use the shell for those."
)
FIXED = {
    "general": {
        "enableAutoUpdate": False,
        "enableAutoUpdateNotification": False,
        "vimMode": False,
        "plan": {"enabled": False},  # Only a dialog leads out of it.
    },
    "ui": {
        "hideWindowTitle": False,
        "hideContextSummary": False,
        "dynamicWindowTitle": True,
        "useBackgroundColor": False,
        "escapePastedAtSymbols": False,
        "errorVerbosity": "full",  # Otherwise it retries a refused request for ever.
        "accessibility": {"screenReader": False},
    },
    "ide": {"enabled": False, "hasSeenNudge": True},
    # Loop detection ends in a dialog, and the supervisor watches for circles.
    "model": {"disableLoopDetection": True, "maxSessionTurns": -1},
    "context": {"fileFiltering": {"respectGitIgnore": False}},  # It would refuse to read a build's output or a log.
    "advanced": {"ignoreLocalEnv": True},  # The project's .env would become the environment of every command.
    "hooksConfig": {"enabled": True, "notifications": False},
    "tools": {"shell": {"enableInteractiveShell": False}},
}
POLICY = """
[[rule]]
toolName = "run_shell_command"
commandPrefix = "rig"
decision = "allow"
priority = 1
allowRedirection = true

[[rule]]
toolName = "activate_skill"
decision = "allow"
priority = 1
"""


def users_home(env: Mapping[str, str]) -> Path:
    return Path(env.get("RIG_GEMINI_HOME") or env.get("GEMINI_CLI_HOME") or env.get("HOME", "/"))


def borrowed(env: Mapping[str, str]) -> list[Path]:
    """List the user's files that a seat's home links to."""
    home = users_home(env)
    shared = [path for path in home.glob(".gemini/*") if not re.fullmatch(UNSHARED, path.name)]
    return [*shared, home / ".agents", home / ".env"]


def read(path: Path) -> dict[str, Any]:
    """Read one of Gemini CLI's JSON files, which may have comments. A missing file is empty."""
    try:
        text = decode(path.read_bytes(), str(path))
        # Keep each string, and drop `// ...` and `/* ... */`.
        return dict(json.loads(re.sub(r'("(?:\\.|[^"\\])*")|//.*|/\*[\s\S]*?\*/', r"\1", text)))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (ValueError, TypeError) as error:
        raise RigError(f"{path} is damaged ({error}). Correct it") from error


def merged(theirs: Any, ours: Any) -> Any:
    """Merge two layers of settings. Lists are joined, and otherwise ours win."""
    if isinstance(theirs, dict) and isinstance(ours, dict):
        return theirs | {key: merged(theirs.get(key), value) for key, value in ours.items()}
    if isinstance(ours, dict):
        return merged({}, ours)  # A copy, so that changing the result leaves FIXED as it is.
    return theirs + ours if isinstance(theirs, list) and isinstance(ours, list) else ours


def users_settings(env: Mapping[str, str]) -> dict[str, Any]:
    """Read the user's settings, choosing the API key as the login if one is set.

    With a key and no chosen login, it would ask whether to use the key.
    """
    login = {"security": {"auth": {"selectedType": "gemini-api-key"}}} if env.get("GEMINI_API_KEY") else {}
    return dict(merged(login, read(users_home(env) / ".gemini/settings.json")))


def _with_imports(path: Path, folder: Path, depth: int = 5) -> str:
    """Return a file of instructions with its `@path` imports filled in.

    Gemini CLI imports only from the folder of the instructions, and a link leads out of that.
    """

    def expand(mention: re.Match[str]) -> str:
        other = Path(os.path.realpath(path.parent / mention[1]))
        can_import = depth and os.path.isfile(other) and other.is_relative_to(folder.resolve())
        return _with_imports(other, folder, depth - 1) if can_import else mention[0]

    return re.sub(r"(?<!\S)@(\S+)", expand, path.read_text("utf-8", "replace"))


def _hooks(plan: LaunchContext) -> dict[str, Any]:
    def run(command: str, **when: str) -> list[dict[str, Any]]:
        return [{**when, "hooks": [{"name": HOOK_NAME, "type": "command", "command": command}]}]

    # What a SessionStart hook adds is dropped after /clear, and after a resume it can come later than the prompt.
    reminder_file = shlex.quote(str(plan.own / REMIND))
    wrap = shlex.join([sys.executable, "-ISXutf8", "-c", AS_CONTEXT])
    events = {event: run(plan.hook) for event in EVENTS}
    events["AfterAgent"] = run(plan.hook_for("Stop"))
    events["BeforeAgent"] = run(
        f"start=; if [ -s {reminder_file} ]; then : >{reminder_file}; start=start; fi; "
        f"said=$({plan.hook} $start prompt); "
        f'[ -z "$said" ] || printf %s "$said" | {wrap}'
    )
    events["SessionStart"] += run(f"echo >{reminder_file}", matcher="clear")
    events["PreCompress"] = run(
        f"echo >{reminder_file}", matcher="manual"
    )  # With `auto` it fires before every request.
    events["PreCompress"] += run(plan.hook, matcher="auto")  # No hook fires for a call that it denies. This follows.
    events["BeforeTool"] = run(f"{plan.hook} question", matcher=f"^{QUESTION_TOOL}$")
    if plan.guard:
        events["BeforeTool"] += run(plan.guard)
    return events


def prepare(plan: LaunchContext) -> dict[Path, str]:
    """Make the links in a seat's home, and return the files to write.

    The files lie where a sandboxed seat cannot change them.
    """
    users = users_settings(plan.env)
    servers, files = _mcp_servers(plan)
    files[plan.folder / POLICY_FILE] = POLICY
    files[plan.folder / SETTINGS_FILE] = json.dumps(_seat_settings(plan, users, servers), indent=1)
    role = re.sub(r"(?<!\S)@", r"\\@", plan.role)  # In this file ` @word` is an import.
    files[plan.folder / ROLE] = f"{role}\n\n{ADVICE}\n"

    links = _links(plan)
    for number, name in enumerate(_instruction_names(users)):
        instructions = Path(".gemini", name)
        if instructions in links and links[instructions].is_file():
            copy = plan.folder / f"gemini-rules-{number}.md"
            files[copy] = _with_imports(links[instructions], users_home(plan.env) / ".gemini")
            links[instructions] = copy
    _link(plan.own, links)
    return files


def _mcp_servers(plan: LaunchContext) -> tuple[dict[str, Any], dict[Path, str]]:
    """Return the settings for the seat's MCP servers, and the scripts that start them."""
    servers: dict[str, Any] = {}
    scripts = {}
    for number, (name, server) in enumerate(plan.servers.items()):
        if server.url:
            servers[name] = {"httpUrl": server.url}
            continue
        # Through a script, because `$` is expanded in settings.
        lines = [f'export {variable}="${PASSED}{variable}"' for variable in plan.passed]
        lines += [f"export {shlex.quote(f'{variable}={value}')}" for variable, value in server.env.items()]
        script = plan.folder / f"gemini-mcp-{number}.sh"
        scripts[script] = "\n".join([*lines, f"exec {shlex.join(server.command)}\n"])
        servers[name] = {"command": "/bin/sh", "args": [str(script)]}
    return servers, scripts


def _instruction_names(users: Mapping[str, Any]) -> list[str]:
    names = users.get("context", {}).get("fileName") or "GEMINI.md"
    return [names] if isinstance(names, str) else list(names)


def _seat_settings(plan: LaunchContext, users: dict[str, Any], servers: dict[str, Any]) -> Any:
    """Lay what a seat needs over the user's settings."""
    ours = {
        "hooks": _hooks(plan),
        "context": {"includeDirectories": [str(folder) for folder in plan.writable if folder.is_dir()]},
        "security": {
            "folderTrust": {"enabled": False},  # It would ask about the worktree, and about each of those folders.
            "environmentVariableRedaction": {"allowed": ["PORT", *filter(re.compile("RIG_").match, plan.env)]},
        },
    }
    settings = merged(merged(users, FIXED), ours)
    disabled = settings["hooksConfig"].get("disabled", ())
    settings["hooksConfig"]["disabled"] = [name for name in disabled if name != HOOK_NAME]
    if users.get("billing", {}).get("overageStrategy") != "always":  # It would ask whether to spend credits.
        settings["billing"] = users.get("billing", {}) | {"overageStrategy": "never"}
    settings["context"]["fileName"] = [*_instruction_names(users), ROLE]
    policies = users.get("policyPaths") or [str(users_home(plan.env) / ".gemini/policies")]
    settings["policyPaths"] = [*policies, str(plan.folder / POLICY_FILE)]
    settings["mcpServers"] = users.get("mcpServers", {}) | servers
    return settings


def _links(plan: LaunchContext) -> dict[Path, Path]:
    """Map each link in the seat's home to its target."""
    home = users_home(plan.env)
    links = {path.relative_to(home): path for path in borrowed(plan.env) if path.exists()}
    for skill in (*home.glob(".gemini/skills/*"), *plan.skills.glob("*")):
        links[Path(".gemini/skills", skill.name)] = skill
    links[Path(".gemini/settings.json")] = plan.folder / SETTINGS_FILE
    links[Path(".gemini", ROLE)] = plan.folder / ROLE
    return links


def _link(own: Path, links: Mapping[Path, Path]) -> None:
    """Make the links. Old ones are removed first, so that none left by a sandboxed seat is followed."""
    for folder in (own, own / ".gemini", own / ".gemini/skills"):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        for old in filter(Path.is_symlink, list(folder.iterdir())):
            old.unlink()
    for name, target in links.items():
        path = own / name
        if path.is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)  # Refreshing a login replaces the link with a copy.
        path.symlink_to(target)
