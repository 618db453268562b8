"""opencode 2. It has no hooks, so the plugin beside this file stands in for them."""

import json
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

from supervisor.model.errors import RigError
from supervisor.model.seats import LimitKind, Seat, SeatState
from supervisor.rules.dialog_menus import Dialog
from supervisor.rules.status import Signal
from supervisor.runtimes import opencode_logins, opencode_settings
from supervisor.runtimes.base import Runtime
from supervisor.runtimes.launching import Command, LaunchContext, SandboxNeeds, option
from supervisor.runtimes.opencode_settings import CONTENT, folder, merged, parse, settings, users_database
from supervisor.runtimes.parsing import counts, json_object, model_name, number, status_error, tool_call
from supervisor.runtimes.results import HeadlessLine, Health, TokenUsage

LISTING_TRIES = 3
PLUGIN = Path(__file__).with_name("opencode_plugin")
DATABASE = "opencode/opencode-seat.db"  # In the seat's own folder.
SCREEN_CONTENT = "OPENCODE_CLI_CONFIG_CONTENT"
QUIET = {"OPENCODE_DISABLE_AUTOUPDATE": "1", "OPENCODE_DISABLE_MODELS_FETCH": "1"}
UPGRADE = "npm uninstall -g opencode-ai && npm install -g @opencode/cli@2"
SCREEN = {
    "highlights": False,  # A dialog after each update.
    "tabs": {"mode": "off"},
    "session": {"sidebar": "hide", "permissions": "prompt"},
    "prompt": {"editor": False, "paste": "compact"},
    "keybinds": {"session.interrupt": "escape", "input.submit": "return", "prompt.clear": "ctrl+c"},
}
ERRORS = {  # Those of opencode's own kinds that say more than the provider's words may.
    "provider.rate-limit": LimitKind.USAGE,
    "provider.free-limit": LimitKind.USAGE,
    "provider.go-limit": LimitKind.USAGE,
    "provider.chatgpt-limit": LimitKind.USAGE,
    "compaction.failed": LimitKind.CONTEXT,
    "provider.transport": LimitKind.OUTAGE,
    "provider.timeout": LimitKind.OUTAGE,
    "provider.invalid-output": LimitKind.OUTAGE,
}
# The progress bar under the input box, such as `■■■⬝⬝⬝⬝⬝`.
FOOTER = r"^ *╹▀.*\n +(?:[⬝■]{8}|\[⋯\])"


class Opencode(Runtime):
    program = "opencode"
    install_advice = "Install it: npm install -g @opencode/cli"
    tested_with = "2.2.5"
    child_variables = r"AGENT|AI_AGENT|OPENCODE|OPENCODE_(SESSION_ID|TERMINAL)"
    reports = ("tokens", "dollars")
    reports_start = True
    hooks_advice = f"See why rig's plugin did not load in opencode's log. If it is not version 2, run `{UPGRADE}`"
    question_tools = ("question",)
    clear_key = "C-c"  # C-u takes only one line.
    paste_delay = 0.5  # Its box empties before a turn shows, and an Enter in that gap would join the turn.
    # Esc twice, each spelt out as in the kitty protocol: two bare ones that arrive together are read as Alt+Esc.
    interrupt_keys = ("Escape", "[27u") * 2
    tools: Mapping[str, Mapping[str, str]] = {
        "shell": {"command": "command", "workdir": "folder"},
        "read": {"path": "read"},
        "edit": {"path": "write"},
        "write": {"path": "write"},
        "grep": {"path": "search", "include": "glob"},
        "patch": {"patchText": "patch"},
    }
    default_patterns: ClassVar[Mapping[str, str]] = {
        # The last line names the agent and the model. In shell mode, where Enter would run a paste, it does not.
        "ready": r"^ *┃(?:  Ask anything….*| *)\n *┃\n *┃  \S.* · .*\n *╹▀",
        "overflow": r"^ *┃ +\S.*\n(?: *┃\n)*\Z",
        "draft": r"^ *┃ +\S.*(\n *┃.*)*\Z",
        "working": FOOTER,
        "needs_input": r"^ *┃.*\benter (confirm|submit|toggle)\b.*(\n(?! *╹).*)*\Z",
        "spinner": r"[⬝■]{8}|[⠀-⣿] ",
        "lost": r"Session not found",
    }

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        if not seat.spec.headless:
            self.quit = "exit"
        if seat.spec.permissions != "ask":
            self.dialogs = (Dialog("an MCP server's request for input", r"^ *┃ +\S+ is requesting input$"),)

    def launch(self, plan: LaunchContext) -> Command:
        database = plan.own / DATABASE
        database.parent.mkdir(parents=True, exist_ok=True)
        with _borrowed_logins(plan.env, database):
            is_lost = plan.conversation and not opencode_logins.has_row(database, "session_v2", "id", plan.conversation)
        if is_lost:  # opencode would begin an empty one under the same id, and say nothing.
            return Command(["/bin/sh", "-c", "echo Session not found; exit 1"])
        return super().launch(plan)

    def command(self, plan: LaunchContext) -> Command:
        path = plan.folder / "opencode-seat.json"
        users_config = settings(plan.env, Path(self.seat.worktree))
        model = self.spec.model or opencode_settings.model(plan.env, users_config)
        screen = merged(parse(plan.env.get(SCREEN_CONTENT, ""), SCREEN_CONTENT), SCREEN)
        env = {
            CONTENT: json.dumps(_config_for(plan, users_config, model, path)),
            SCREEN_CONTENT: json.dumps(screen),
            "OPENCODE_DB": str(plan.own / DATABASE),
        }
        seat = self._plugin_settings(plan, model, {name: plan.env.get(name) for name in env})
        seat["agent"] = opencode_settings.agent(users_config)
        words = [self.program, "run", "--format", "json"] if self.spec.headless else [self.program]
        # Otherwise all seats would share one server in the background, which has the variables of the first.
        words += ["--standalone", *option("--session", plan.conversation), *self.spec.args]
        env |= {name: plan.env.get(name, value) for name, value in QUIET.items()}
        files = {path: json.dumps(seat, indent=1)}
        if self.spec.sandbox:
            files[plan.folder / opencode_logins.LEDGER] = json.dumps(_databases(plan))
        return Command(words, files, env)

    def _plugin_settings(self, plan: LaunchContext, model: str, outer: Mapping[str, str | None]) -> dict[str, Any]:
        """Return the settings for rig's plugin.

        `outer` has the user's own values of the variables that we set.
        """
        name, _, variant = model.partition("#")
        provider, _, name = name.partition("/")
        asks = ["edit", "shell", "webfetch", "websearch", *(f"{server}_*" for server in plan.servers)]
        # With a guard, that confines it, and knows of a folder that the user grants later.
        is_confined = self.spec.permissions == "workspace" and not plan.guard
        writable = [*map(str, plan.writable), plan.env.get("TMPDIR") or "/tmp"]
        lender = None if self.spec.sandbox else [sys.executable, "-IS", opencode_logins.__file__, *_databases(plan)]
        return {
            "hook": plan.hook,
            "guard": plan.guard,
            "questions": self.question_tools,
            "conversation": None if self.spec.headless else plan.conversation,
            "role": str(plan.role_file),
            "model": {"providerID": provider, "id": name} if name else None,
            "effort": self.spec.effort or variant or None,
            "logs": str((plan.own / DATABASE).parent),
            "lender": lender,
            "outer": outer,
            "mcp": _mcp_servers(plan, {name: value or "" for name, value in outer.items()}),
            "asks": asks if self.spec.permissions == "ask" else None,
            "confinedTo": writable if is_confined else None,
        }

    def sandbox_needs(self, env: Mapping[str, str]) -> SandboxNeeds:
        """Return the user's opencode files, all read-only. The seat's own database holds its logins."""
        home = Path(env.get("HOME", "/"))
        named = [Path(env[name]) for name in ("OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR") if env.get(name)]
        own = [folder(env, "CONFIG"), home / ".opencode", home / ".claude/skills", home / ".agents/skills", *named]
        return SandboxNeeds(
            fixed=[*own, folder(env, "CACHE"), folder(env, "STATE") / "model.json", PLUGIN],
            variables=rf"{SandboxNeeds().variables}|OPENCODE_\w+",
        )

    def parse_hook_event(self, event: Mapping[str, Any]) -> Signal:
        if event.get("hook_event_name") == "Spent":
            return Signal(passive=True, cost=number(event, "cost"))
        signal = super().parse_hook_event(event)
        if event.get("hook_event_name") == "StopFailure":
            limit = ERRORS.get(str(event.get("error"))) or status_error(signal.answer or "")
            return signal._replace(state=SeatState.LIMITED, limit=limit, until=number(event, "until"))
        if event.get("denied"):
            return signal._replace(denied=f"{signal.command}: {event['denied']}")
        return signal

    def usage_logs(self, log: Path) -> list[Path]:
        """List the log, and the sub-agents' logs that the plugin writes beside it."""
        return [log, *log.parent.glob(f"{log.stem}.*.jsonl")]

    def parse_usage(self, entry: Any) -> TokenUsage | None:
        """Read an entry of the plugin's log. A sub-agent's has no window, as its context is not the seat's."""
        if "usage" not in entry:
            return None
        fresh, written, cached, output, reasoning = counts(
            entry, "usage", "input cache.write cache.read output reasoning"
        )
        occupied = fresh + written + cached + output + reasoning if "window" in entry else None
        window = int(number(entry, "window") or 0)
        usage = TokenUsage(
            entry["at"] / 1000, entry["response"], fresh + written, cached, output + reasoning, occupied, window
        )
        return usage._replace(model=model_name(entry.get("model")))

    @staticmethod
    def one_shot_command(model: str | None) -> list[str]:
        agent = {"mode": "primary", "permissions": [{"action": "*", "resource": "*", "effect": "deny"}]}
        config = {"snapshots": False, "agents": {"rig": agent}, "plugins": ["-opencode.tool.skill"]}
        env = QUIET | {CONTENT: json.dumps(config)}
        words = ["opencode", "run", "--standalone", "--agent", "rig", "--title", "rig", *option("--model", model)]
        return ["env", *(f"{name}={value}" for name, value in env.items()), *words]

    @staticmethod
    def parse_headless_line(line: str) -> HeadlessLine:
        event = json_object(line)
        if event is None:
            return HeadlessLine(line)
        match event:
            case {"type": "text", "part": {"text": text}}:
                shown = f"● {text}"
            case {"type": "tool_use", "part": {"tool": tool, "state": {"input": dict(arguments)}}}:
                shown = tool_call(tool, arguments)
            case {"type": "error", "error": {"message": message}}:
                shown = str(message)
            case _:
                shown = ""
        return HeadlessLine(shown or None, event.get("sessionID"))

    @staticmethod
    def use_scripted_model(home: Path, url: str) -> dict[str, str]:
        config = {
            "model": "anthropic/claude-sonnet-4-5",
            "providers": {"anthropic": {"settings": {"baseURL": f"{url}/v1"}}},
            "plugins": ["-opencode.provider.*"],  # Some of them look for other model servers.
        }
        path = folder({"HOME": str(home)}, "CONFIG") / "opencode.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(config))
        return {"ANTHROPIC_API_KEY": "dummy"}

    def paste_label_pattern(self, text: str) -> str:
        lines = text.strip().count("\n") + 1
        return rf" *┃  \[Pasted ~{lines} lines\]\s*"

    def check_health(self, env: Mapping[str, str], repo: Path | None) -> Health:
        missing = self.check_installed(self.program, env)
        if missing:
            return missing
        version = self.probe(env, "--version").split()[-1].removeprefix("v")
        if not version.startswith("2."):
            return Health(version, problems=[f"rig can guard only opencode 2, and this is {version}. Run: {UPGRADE}"])
        config = settings(env, repo)
        model = (self.spec.model or opencode_settings.model(env, config)).partition("#")[0]
        provider = model.partition("/")[0]
        models = self._usable_models(env, config) if "/" in model else []
        # Left to itself it would pass over all three, and send the code to some other model.
        if "/" not in model:
            problem = "opencode needs a model, as provider/model. Set `model:` to one that `opencode models` lists"
        elif not any(known.startswith(f"{provider}/") for known in models):
            problem = f"opencode is not logged in to {provider}. Run: opencode auth login"
        elif model not in models:
            problem = f"opencode does not know {model}. Choose one that `opencode models` lists"
        elif opencode_logins.kind(users_database(env), provider) == "oauth":
            return Health(version, f"your {provider} login", model=model)
        else:
            return Health(version, f"its key or settings for {provider}", model=model)
        return Health(version, problems=[problem], model=model)

    def _usable_models(self, env: Mapping[str, str], config: Mapping[str, Any]) -> list[str]:
        """List the models that opencode has a login for.

        In the repository it would run the project's plugins, so it runs elsewhere and is told only the providers.
        """
        content = parse(env.get(CONTENT, ""), CONTENT)
        for key in ("provider", "providers"):
            known = settings(env, None).get(key, {})
            added = {name: provider for name, provider in config.get(key, {}).items() if provider != known.get(name)}
            if added:
                content = merged(content, {key: added})
        with _temporary_database(env) as database:
            own = {CONTENT: json.dumps(content), "OPENCODE_DB": str(database)}
            return self._list_models({**QUIET, **env, **own})

    def _list_models(self, env: Mapping[str, str]) -> list[str]:
        """Run `opencode models`. On a busy machine it gives up waiting for its own plugins, and is then run again."""
        for _ in range(LISTING_TRIES - 1):
            try:
                return self.probe(env, "models", "--standalone").split()
            except RigError as error:
                if "did not finish activating" not in str(error):
                    raise
        return self.probe(env, "models", "--standalone").split()


def _databases(plan: LaunchContext) -> list[str]:
    return [str(users_database(plan.env)), str(plan.own / DATABASE)]


def _config_for(
    plan: LaunchContext, users_config: Mapping[str, Any], model: str, plugin_settings: Path
) -> dict[str, Any]:
    """Make the last layer of settings, which outranks the user's and the project's."""
    config = parse(plan.env.get(CONTENT, ""), CONTENT)
    config["plugins"] = [
        *config.get("plugins", ()),
        {"package": str(PLUGIN), "options": {"file": str(plugin_settings)}},
    ]
    config["skills"] = [*config.get("skills", ()), str(plan.skills)]
    config["default_agent"] = opencode_settings.agent(users_config)
    config["snapshots"] = False  # It would copy the worktree into the user's own data at every step.
    if model:
        config["model"] = model
    has_chosen = opencode_logins.has_row(plan.own / DATABASE, "kv", "key", opencode_logins.SEARCH_CHOICE)
    if "websearch" not in users_config and not has_chosen:
        config["websearch"] = False  # It would ask which company may have the queries.
    return config


def _mcp_servers(plan: LaunchContext, outer: Mapping[str, str]) -> dict[str, Any]:
    """Return the settings for the seat's MCP servers.

    A server inherits the seat's whole environment, and so has `plan.passed`.
    """
    servers: dict[str, Any] = {}
    for name, server in plan.servers.items():
        if server.url:
            servers[name] = {"type": "remote", "url": server.url}
        else:
            servers[name] = {"type": "local", "command": server.command, "environment": {**outer, **server.env}}
        servers[name]["codemode"] = False  # So that the model is offered its tools by name.
    return servers


@contextmanager
def _borrowed_logins(env: Mapping[str, str], database: Path) -> Iterator[None]:
    try:
        with opencode_logins.lent(users_database(env), database):
            yield
    except opencode_logins.DatabaseError as error:
        raise RigError(
            f"opencode's logins could not be copied from {users_database(env)} to {database}: {error}"
        ) from error


@contextmanager
def _temporary_database(env: Mapping[str, str]) -> Iterator[Path]:
    """Make a database with the user's logins, for one run of opencode that should leave nothing behind."""
    with tempfile.TemporaryDirectory() as temporary:
        database = Path(temporary, "opencode.db")
        try:
            with _borrowed_logins(env, database):
                pass
            yield database
        finally:
            with _borrowed_logins(env, database):
                pass
