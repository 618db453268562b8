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
from supervisor.runtimes.base import (
    PROBE_SECONDS,
    Command,
    Footprint,
    Health,
    LaunchContext,
    Narration,
    Question,
    Reading,
    Runtime,
    option,
)
from supervisor.runtimes.parsing import counts, json_object, number, objects, status_error, time_of, tool_call

EXTENSION, PROBE = (str(Path(__file__).with_name(f"pi_{name}.mjs")) for name in ("extension", "probe"))
EFFORTS = ("off", "minimal", "low", "medium", "high", "xhigh", "max")
PACKAGE = "@earendil-works/pi-coding-agent"
UPGRADE = f"npm uninstall -g @mariozechner/pi-coding-agent && npm install -g {PACKAGE}@1"
OLDEST = (1, 11)  # The extension relies on events that earlier ones may lack.
OWN_TO_A_SEAT = ("sessions", "auth.json")


class Pi(Runtime):
    program = "pi"
    install = f"Install it, with Node.js 22.19 or newer: npm install -g {PACKAGE}"
    tested_with = "1.11.0"
    markers = r"AI_AGENT|PI_(CODING_AGENT|SESSION_(ID|FILE)|PROVIDER|MODEL|REASONING_LEVEL)|RIG_PI(_MCP_\d+)?"
    reports = ("tokens", "dollars")
    reports_start = True
    hooks_advice = (
        f"See why rig's extension did not load in the seat's transcript. If pi is not version 1, run `{UPGRADE}`"
    )
    # pi has none of its own. These are the names that its examples and the common extensions give theirs.
    question_tools = ("question", "questionnaire", "ask_user", "ask_user_question", "ask_question")
    dialogs = (Dialog("a notice of outdated folders", r"^Press any key to continue\.\.\.\s*\Z"),)
    clear_key = "C-c"  # C-u takes only one line.
    tools: ClassVar[Mapping[str, Mapping[str, str]]] = {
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
        "draft": r"^─+.*(\n(?!─).*)+\Z",
        "working": r"^── [⠀-⣿] ",
        "needs_input": r"^ ↑↓ navigate .*\n─+\n(?:[^─].*\n)*rig\b",
        "limited": r"^ Error: 429\b.*\n(?: (?!Error).*\n)*── [⠀-⣿] Retrying ",
        "spinner": r"^── [⠀-⣿] |^ Elapsed \d",
        "lost": r"No session found matching",
    }

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self.quit = "\x04"  # C-d. Typing /quit opens a menu, which takes the cursor out of the box.

    def allows(self) -> str:
        if self.spec.permissions == "ask":
            return super().allows()
        return "edits files and runs any command as you, without asking and with no sandbox of its own"

    def command(self, plan: LaunchContext) -> Command:
        # Offline, it installs none of a repository's pi packages into the worktree. The model is still reached.
        words = [self.program, "--offline", "-e", EXTENSION, "--session-dir", str(plan.own / "sessions")]
        # The fullscreen form keeps nothing in the pane's history.
        words += ["--tui-mode", "regular"]
        trusted = self.trusts(plan.env, plan.repo)
        words.append("--approve" if trusted else "--no-approve")
        # The flag would displace the file that pi finds by itself.
        folders = [Path(self.seat.worktree, ".pi"), _own_folder(plan.env)] if trusted else [_own_folder(plan.env)]
        theirs = [folder / "APPEND_SYSTEM.md" for folder in folders]
        words += option("--append-system-prompt", next((str(path) for path in theirs if path.is_file()), None))
        words += ["--append-system-prompt", str(plan.role_file)]
        words += option("--model", self.spec.model) + option("--thinking", self.spec.effort)
        words += ["--skill", str(plan.skills)] if self.spec.skills else []
        words += option("--session", plan.conversation) + ["--mode", "json"] * self.spec.headless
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
        env = {"RIG_PI": str(path), "PI_CODING_AGENT_DIR": str(_own_folder(plan.env))}
        return Command([*words, *self.spec.args], {path: json.dumps(settings, indent=1)}, env)

    def trusts(self, env: Mapping[str, str], repo: Path) -> bool:
        """Say whether the project's own settings and extensions are loaded. pi would ask again for each worktree."""
        decisions = json_object(_read(_own_folder(env) / "trust.json")) or {}
        for folder in (repo.resolve(), *repo.resolve().parents):
            decision = decisions.get(str(folder))
            if isinstance(decision, bool):
                return decision
        default = (json_object(_read(_own_folder(env) / "settings.json")) or {}).get("defaultProjectTrust")
        if default in ("always", "never"):
            return bool(default == "always")
        return self.spec.permissions != "ask"  # Any other seat runs the project's code unasked already.

    def footprint(self, env: Mapping[str, str]) -> Footprint:
        """pi makes locks beside its files, so the folder is the seat's own, with the user's files shown in it."""
        folder = _own_folder(env)
        logins = folder / "auth.json"
        fixed = [path for path in folder.glob("*") if path.name not in OWN_TO_A_SEAT and path.suffix != ".lock"]
        fixed.append(Path(env.get("HOME", "/"), ".agents/skills"))
        # Either file can name the variable that holds a key.
        named = re.findall(r"\$\{?(\w+)", _read(folder / "models.json") + _read(logins))
        variables = "|".join([Footprint().variables, "COPILOT_GITHUB_TOKEN", *sorted(env.keys() & named)])
        return Footprint(fixed=fixed, private=[folder], variables=variables, copied=[logins])

    def questions(self, given: Mapping[str, Any]) -> list[Question]:
        """Some ask one question and not a list, call it a prompt, or give options as plain words."""
        found = []
        for asked in objects(given.get("questions")) or [dict(given)]:
            listed = asked.get("options")
            options = [_as_option(one) for one in listed] if isinstance(listed, list) else []
            found.append({"question": asked.get("question") or asked.get("prompt"), "options": options})
        return super().questions({"questions": found})

    def signal(self, event: Mapping[str, Any]) -> Signal:
        signal = super().signal(event)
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

    def reading(self, entry: Any) -> Reading | None:
        """Compacting and keeping a cache warm have entries of their own."""
        response = entry.get("message", entry)
        if "usage" not in response:
            return None
        fresh, written, cached, output = counts(response, "usage", "input cacheWrite cacheRead output")
        return Reading(time_of(entry), str(entry["id"]), fresh + written, cached, output)

    @staticmethod
    def rehearse(home: Path, url: str) -> dict[str, str]:
        cost = {"input": 3, "output": 15, "cacheRead": 0, "cacheWrite": 0}
        model = {"id": "claude-test", "reasoning": True, "contextWindow": 200_000, "cost": cost}
        provider = {"baseUrl": url, "api": "anthropic-messages", "apiKey": "$MODEL_KEY", "models": [model]}
        files = {
            "models.json": {"providers": {"local": provider}},
            "settings.json": {"defaultProvider": "local", "defaultModel": model["id"]},
            "auth.json": {},
        }
        folder = _own_folder({"HOME": str(home)})
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (folder / name).write_text(json.dumps(content))
        return {"MODEL_KEY": "dummy"}

    @staticmethod
    def one_question(model: str | None) -> list[str]:
        return ["pi", "--offline", "--no-session", "--no-tools", "--no-context-files", *option("--model", model), "-p"]

    @staticmethod
    def narrate(line: str) -> Narration:
        match json_object(line):
            case None:
                return Narration(line)
            case {"type": "session", "id": conversation}:
                return Narration(conversation=conversation)
            case {"type": "tool_execution_start", "toolName": name, "args": dict(given)}:
                return Narration(tool_call(name, given))
            case {"type": "message_end", "message": {"role": "assistant", "errorMessage": error}}:
                return Narration(str(error))
            case {"type": "message_end", "message": {"role": "assistant", "content": blocks}}:
                return Narration("\n".join(f"● {block['text']}" for block in blocks if block.get("text")) or None)
        return Narration()

    def folded(self, text: str) -> str:
        lines = text.count("\n") + 1
        length = len(text.replace("\t", "    ").encode("utf-16-le", "replace")) // 2
        return rf" *\[paste #\d+ (\+{lines} lines|{length} chars)\]\s*"

    def inspect(self, env: Mapping[str, str], repo: Path | None) -> Health:
        missing = self.missing(self.program, env)
        if missing:
            return missing
        version = self.version(env)
        numbers = tuple(map(int, re.findall(r"\d+", version)[:2]))
        if not OLDEST <= numbers < (OLDEST[0] + 1,):
            problem = (
                f"rig can guard only pi 1.11 and later releases of version 1, and this is {version}. Run: {UPGRADE}"
            )
            return Health(version, problems=[problem])
        if self.spec.effort and self.spec.effort not in EFFORTS:
            return Health(version, problems=[f"pi has no effort {self.spec.effort!r}. Use one of {', '.join(EFFORTS)}"])
        # Only pi can resolve a model's pattern. It is not started in the repository, whose extensions it would run.
        project = (json_object(_read(repo / ".pi/settings.json")) if repo and self.trusts(env, repo) else None) or {}
        default = "/".join(str(project[key]) for key in ("defaultProvider", "defaultModel") if project.get(key))
        model = self.spec.model or (default if project.get("defaultModel") else None)
        words = ["--offline", "--no-session", "-e", PROBE, *option("--model", model), *self.spec.args, "-p"]
        said = self.output(env, *words)
        found = next((one for one in map(json_object, said.splitlines()) if one and "usable" in one), None)
        if found is None and "No models available" not in said:
            return Health(version, problems=[self.node_advice(env) or f"pi does not start: {tail(said, 3)}"])
        if not (found and found["usable"]):
            provider = f" to {found['provider']}" if found and found.get("provider", "unknown") != "unknown" else ""
            return Health(version, problems=[f"pi is not logged in{provider}. Run `pi`, then /login"])
        return Health(version, _billing(found), model=found["model"])

    def node_advice(self, env: Mapping[str, str]) -> str:
        """On an older Node.js it installs, and then fails with an error that does not say so."""
        if not shutil.which("node", path=env.get("PATH", "")):
            return ""
        version = programs.run(["node", "--version"], seconds=PROBE_SECONDS, env=env).output.strip()
        is_old = tuple(map(int, re.findall(r"\d+", version)[:2])) < (22, 19)
        return f"pi needs Node.js 22.19 or newer, and this is {version}. Upgrade it" if is_old else ""

    def version(self, env: Mapping[str, str]) -> str:
        """From its package where there is one, because `pi --version` takes as long as a start."""
        program = Path(shutil.which(self.program, path=env.get("PATH", "")) or "").resolve()
        for folder in program.parents[:3]:
            package = json_object(_read(folder / "package.json")) or {}
            if "piConfig" in package:
                return str(package.get("version"))
        return tail(self.output(env, "--version"), 1)

    def output(self, env: Mapping[str, str], *words: str) -> str:
        """Without a terminal, pi writes its answers to standard error."""
        command = [self.program, *words]
        try:
            return programs.run(command, seconds=PROBE_SECONDS, env=env, cwd="/", errors_to_output=True).output
        except OSError as error:
            raise RigError(f"{self.program} does not run: {error}. {self.install}") from error


def _own_folder(env: Mapping[str, str]) -> Path:
    folder = env.get("PI_CODING_AGENT_DIR") or "~/.pi/agent"
    return Path(re.sub(r"^~(?=/|$)", lambda _: env.get("HOME", "/"), folder))


def _read(path: Path) -> str:
    with suppress(OSError):
        return path.read_text(encoding="utf-8", errors="replace")
    return ""


def _as_option(given: object) -> dict[str, Any]:
    if isinstance(given, dict):
        return {"label": given.get("title"), **given}
    return {"label": given}


def _billing(login: Mapping[str, Any]) -> str:
    if login.get("oauth"):
        return f"your {login['provider']} login"
    if login.get("source") == "environment":
        return f"the key in {login.get('label')}"
    return f"pi's key for {login['provider']}"
