"""pi. It has no hooks, so pi_extension.mjs stands in for them."""

import json
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from supervisor.host import programs
from supervisor.model.errors import RigError
from supervisor.model.seats import Seat, SeatState
from supervisor.model.text import tail
from supervisor.rules.dialog_menus import Dialog
from supervisor.rules.status import Signal
from supervisor.runtimes.base import PROBE_SECONDS, Runtime
from supervisor.runtimes.launching import Command, LaunchContext, SandboxNeeds, option
from supervisor.runtimes.parsing import (
    counts,
    json_object,
    model_name,
    number,
    objects,
    status_error,
    time_of,
    tool_call,
)
from supervisor.runtimes.results import HeadlessLine, Health, Question, TokenUsage

EXTENSION = str(Path(__file__).with_name("pi_extension.mjs"))
PROBE = str(Path(__file__).with_name("pi_probe.mjs"))
EFFORTS = ("off", "minimal", "low", "medium", "high", "xhigh", "max")
PACKAGE = "@earendil-works/pi-coding-agent"
UPGRADE = f"npm uninstall -g @mariozechner/pi-coding-agent && npm install -g {PACKAGE}@1"
OLDEST = (1, 11)  # The extension relies on events that earlier ones may lack.
OWN_TO_A_SEAT = ("sessions", "auth.json")


class Pi(Runtime):
    program = "pi"
    install_advice = f"Install it, with Node.js 22.19 or newer: npm install -g {PACKAGE}"
    tested_with = "1.11.0"
    detaches_servers = True
    child_variables = r"AI_AGENT|PI_(CODING_AGENT|SESSION_(ID|FILE)|PROVIDER|MODEL|REASONING_LEVEL)|RIG_PI(_MCP_\d+)?"
    reports = ("tokens", "dollars")
    reports_start = True
    hooks_advice = (
        f"See why rig's extension did not load in the seat's transcript. If pi is not version 1, run `{UPGRADE}`"
    )
    # pi has none of its own. These are the names that its examples and the common extensions give theirs.
    question_tools = ("question", "questionnaire", "ask_user", "ask_user_question", "ask_question")
    dialogs = (Dialog("a notice of outdated folders", r"^Press any key to continue\.\.\.\s*\Z"),)
    clear_key = "C-c"  # C-u takes only one line.
    tools: Mapping[str, Mapping[str, str]] = {
        "bash": {"command": "command"},
        "powershell": {"command": "command"},
        "read": {"path": "read"},
        "write": {"path": "write"},
        "edit": {"path": "write"},
        "grep": {"path": "search", "glob": "glob"},
    }
    # The conversation is indented. `rig` is the extension's line under the box, so without it nothing is typed.
    default_patterns: ClassVar[Mapping[str, str]] = {
        "ready": r"\A *\n─+\n(?:.*\n)*?rig$",
        "draft": r"^─.*(\n(?!─).*)+\Z",
        "working": r"^── [⠀-⣿] ",
        "needs_input": r"^ ↑↓ navigate .*\n─+\n(?:[^─].*\n)*rig\b",
        "limited": r"^ Error: 429\b.*\n(?: (?!Error).*\n)*── [⠀-⣿] Retrying ",
        "spinner": r"^── [⠀-⣿] |^ Elapsed \d",
        "lost": r"No session found matching",
    }

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self.quit = "\x04"  # C-d. Typing /quit opens a menu, which takes the cursor out of the box.

    def describe_permissions(self) -> str:
        if self.spec.permissions == "ask":
            return super().describe_permissions()
        return "edits files and runs any command as you, without asking and with no sandbox of its own"

    def command(self, plan: LaunchContext) -> Command:
        # Offline, it installs none of a repository's pi packages into the worktree. The model is still reached.
        words = [self.program, "--offline", "-e", EXTENSION, "--session-dir", str(plan.own / "sessions")]
        # The fullscreen form keeps nothing in the pane's history.
        words += ["--tui-mode", "regular"]
        trusted = self._trusts(plan.env, plan.repo)
        words.append("--approve" if trusted else "--no-approve")
        # The flag would displace the file that pi finds by itself.
        folders = [Path(self.seat.worktree, ".pi"), _agent_folder(plan.env)] if trusted else [_agent_folder(plan.env)]
        users_prompts = [folder / "APPEND_SYSTEM.md" for folder in folders]
        words += option("--append-system-prompt", next((str(path) for path in users_prompts if path.is_file()), None))
        words += ["--append-system-prompt", str(plan.role_file)]
        words += option("--model", self.spec.model) + option("--thinking", self.spec.effort)
        if self.spec.skills:
            words += ["--skill", str(plan.skills)]
        words += option("--session", plan.conversation)
        if self.spec.headless:
            words += ["--mode", "json"]
        settings = {
            "hook": plan.hook,
            "guard": plan.guard,
            "questions": self.question_tools,
            "ask": self.spec.permissions == "ask",
            "servers": {name: server._asdict() for name, server in plan.servers.items()},
            "passed": list(plan.passed),
        }
        path = plan.folder / "pi-seat.json"
        # With its folder named, it does not offer to set itself up.
        env = {"RIG_PI": str(path), "PI_CODING_AGENT_DIR": str(_agent_folder(plan.env))}
        return Command([*words, *self.spec.args], {path: json.dumps(settings, indent=1)}, env)

    def _trusts(self, env: Mapping[str, str], repo: Path) -> bool:
        """Say whether the project's own settings and extensions are loaded. pi would ask again for each worktree."""
        decisions = json_object(_read(_agent_folder(env) / "trust.json")) or {}
        for folder in (repo.resolve(), *repo.resolve().parents):
            decision = decisions.get(str(folder))
            if isinstance(decision, bool):
                return decision
        default = (json_object(_read(_agent_folder(env) / "settings.json")) or {}).get("defaultProjectTrust")
        if default in ("always", "never"):
            return bool(default == "always")
        return self.spec.permissions != "ask"  # Any other seat runs the project's code unasked already.

    def sandbox_needs(self, env: Mapping[str, str]) -> SandboxNeeds:
        """Return pi's folder and logins.

        pi makes locks beside its files, so the folder is the seat's own, with the user's files shown in it.
        """
        folder = _agent_folder(env)
        logins = folder / "auth.json"
        fixed = [path for path in folder.glob("*") if path.name not in OWN_TO_A_SEAT and path.suffix != ".lock"]
        fixed.append(Path(env.get("HOME", "/"), ".agents/skills"))
        # Either file can name the variable that holds a key.
        named = re.findall(r"\$\{?(\w+)", _read(folder / "models.json") + _read(logins))
        variables = "|".join([SandboxNeeds().variables, "COPILOT_GITHUB_TOKEN", *sorted(env.keys() & named)])
        return SandboxNeeds(fixed=fixed, private=[folder], variables=variables, copied=[logins])

    def parse_questions(self, arguments: Mapping[str, Any]) -> list[Question]:
        """Return the questions in a tool call, whichever extension's tool it is.

        Some ask one question and not a list, call it a prompt, or give options as plain words.
        """
        questions = []
        for question in objects(arguments.get("questions")) or [dict(arguments)]:
            listed = question.get("options")
            options = [_as_option(choice) for choice in listed] if isinstance(listed, list) else []
            questions.append({"question": question.get("question") or question.get("prompt"), "options": options})
        return super().parse_questions({"questions": questions})

    def parse_hook_event(self, event: Mapping[str, Any]) -> Signal:
        signal = super().parse_hook_event(event)
        match event.get("hook_event_name"):
            case "Figures":
                return Signal(passive=True, context=number(event, "context"), cost=number(event, "cost"))
            case "Denied":
                return Signal(passive=True, denied=str(event.get("what")))
            case "PostToolUse" if event.get("denied"):
                return signal._replace(denied=f"{signal.command}: {event['denied']}")
            case "StopFailure":
                return signal._replace(state=SeatState.LIMITED, limit=status_error(signal.answer or ""))
        return signal

    def parse_usage(self, entry: Any) -> TokenUsage | None:
        """Return a response's tokens. Compacting and keeping a cache warm have log entries of their own."""
        response = entry.get("message", entry)
        if "usage" not in response:
            return None
        fresh, written, cached, output = counts(response, "usage", "input cacheWrite cacheRead output")
        model = (
            model_name(f"{response['provider']}/{response['model']}")
            if {"provider", "model"} <= response.keys()
            else ""
        )
        return TokenUsage(time_of(entry), str(entry["id"]), fresh + written, cached, output, model=model)

    @staticmethod
    def use_scripted_model(home: Path, url: str) -> dict[str, str]:
        cost = {"input": 3, "output": 15, "cacheRead": 0, "cacheWrite": 0}
        model = {"id": "claude-test", "reasoning": True, "contextWindow": 200_000, "cost": cost}
        provider = {"baseUrl": url, "api": "anthropic-messages", "apiKey": "$MODEL_KEY", "models": [model]}
        files = {
            "models.json": {"providers": {"local": provider}},
            "settings.json": {"defaultProvider": "local", "defaultModel": model["id"]},
            "auth.json": {},
        }
        folder = _agent_folder({"HOME": str(home)})
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (folder / name).write_text(json.dumps(content))
        return {"MODEL_KEY": "dummy"}

    @staticmethod
    def one_shot_command(model: str | None) -> list[str]:
        return ["pi", "--offline", "--no-session", "--no-tools", "--no-context-files", *option("--model", model), "-p"]

    @staticmethod
    def parse_headless_line(line: str) -> HeadlessLine:
        match json_object(line):
            case None:
                return HeadlessLine(line)
            case {"type": "session", "id": conversation}:
                return HeadlessLine(conversation=conversation)
            case {"type": "tool_execution_start", "toolName": name, "args": dict(arguments)}:
                return HeadlessLine(tool_call(name, arguments))
            case {"type": "message_end", "message": {"role": "assistant", "errorMessage": error}}:
                return HeadlessLine(str(error))
            case {"type": "message_end", "message": {"role": "assistant", "content": blocks}}:
                return HeadlessLine("\n".join(f"● {block['text']}" for block in blocks if block.get("text")) or None)
        return HeadlessLine()

    def paste_label_pattern(self, text: str) -> str:
        lines = text.count("\n") + 1
        length = len(text.replace("\t", "    ").encode("utf-16-le", "replace")) // 2
        return rf" *\[paste #\d+ (\+{lines} lines|{length} chars)\]\s*"

    def check_health(self, env: Mapping[str, str], repo: Path | None) -> Health:
        missing = self.check_installed(self.program, env)
        if missing:
            return missing
        version = self._version(env)
        numbers = tuple(map(int, re.findall(r"\d+", version)[:2]))
        if not OLDEST <= numbers < (OLDEST[0] + 1,):
            problem = (
                f"rig can guard only pi 1.11 and later releases of version 1, and this is {version}. Run: {UPGRADE}"
            )
            return Health(version, problems=[problem])
        if self.spec.effort and self.spec.effort not in EFFORTS:
            return Health(version, problems=[f"pi has no effort {self.spec.effort!r}. Use one of {', '.join(EFFORTS)}"])
        return self._check_login(env, version, self.spec.model or self._projects_model(env, repo))

    def _projects_model(self, env: Mapping[str, str], repo: Path | None) -> str | None:
        """Return the model that the project's settings choose, if pi would load them."""
        if not repo or not self._trusts(env, repo):
            return None
        project = json_object(_read(repo / ".pi/settings.json")) or {}
        if not project.get("defaultModel"):
            return None
        return "/".join(str(project[key]) for key in ("defaultProvider", "defaultModel") if project.get(key))

    def _check_login(self, env: Mapping[str, str], version: str, model: str | None) -> Health:
        """Ask pi whether it can use a model, since only pi can resolve a model's pattern.

        It is not started in the repository, whose extensions it would run.
        """
        arguments = ["--offline", "--no-session", "-e", PROBE, *option("--model", model), *self.spec.args, "-p"]
        output = self._run(env, *arguments)
        login = next((line for line in map(json_object, output.splitlines()) if line and "usable" in line), None)
        if login is None and "No models available" not in output:
            return Health(version, problems=[self._node_advice(env) or f"pi does not start: {tail(output, 3)}"])
        if not (login and login["usable"]):
            provider = f" to {login['provider']}" if login and login.get("provider", "unknown") != "unknown" else ""
            return Health(version, problems=[f"pi is not logged in{provider}. Run `pi`, then /login"])
        return Health(version, _billing(login), model=login["model"])

    def _node_advice(self, env: Mapping[str, str]) -> str:
        """Say so if Node.js is too old. pi installs on one, and then fails with an error that does not say why."""
        if not shutil.which("node", path=env.get("PATH", "")):
            return ""
        version = programs.run(["node", "--version"], seconds=PROBE_SECONDS, env=env).output.strip()
        is_old = tuple(map(int, re.findall(r"\d+", version)[:2])) < (22, 19)
        return f"pi needs Node.js 22.19 or newer, and this is {version}. Upgrade it" if is_old else ""

    def _version(self, env: Mapping[str, str]) -> str:
        """Return pi's version, from its package if possible, because `pi --version` takes as long as a start."""
        program = Path(shutil.which(self.program, path=env.get("PATH", "")) or "").resolve()
        for folder in program.parents[:3]:
            package = json_object(_read(folder / "package.json")) or {}
            if "piConfig" in package:
                return str(package.get("version"))
        return tail(self._run(env, "--version"), 1)

    def _run(self, env: Mapping[str, str], *words: str) -> str:
        """Run pi and return all that it prints.

        Without a terminal, pi writes its answers to standard error.
        """
        command = [self.program, *words]
        try:
            return programs.run(command, seconds=PROBE_SECONDS, env=env, cwd="/", errors_to_output=True).output
        except OSError as error:
            raise RigError(f"{self.program} does not run: {error}. {self.install_advice}") from error


def _agent_folder(env: Mapping[str, str]) -> Path:
    folder = env.get("PI_CODING_AGENT_DIR") or "~/.pi/agent"
    return Path(re.sub(r"^~(?=/|$)", lambda _: env.get("HOME", "/"), folder))


def _read(path: Path) -> str:
    with suppress(OSError):
        return path.read_text(encoding="utf-8", errors="replace")
    return ""


def _as_option(choice: object) -> dict[str, Any]:
    if isinstance(choice, dict):
        return {"label": choice.get("title"), **choice}
    return {"label": choice}


def _billing(login: Mapping[str, Any]) -> str:
    if login.get("oauth"):
        return f"your {login['provider']} login"
    if login.get("source") == "environment":
        return f"the key in {login.get('label')}"
    return f"pi's key for {login['provider']}"
