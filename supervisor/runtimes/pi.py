"""pi. It has no hooks, so pi_extension.mjs stands in for them."""

import json
import re
import shutil
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from supervisor.model.errors import RigError
from supervisor.model.records import Launch, LimitKind, Seat, SeatState
from supervisor.model.status import Signal
from supervisor.model.text import tail
from supervisor.runtimes.base import (
    PROBE_SECONDS,
    Command,
    Footprint,
    Health,
    Narration,
    Plan,
    Reading,
    Runtime,
    option,
)
from supervisor.runtimes.parsing import counts, json_object, limit_in, number, time_of, tool_call

EXTENSION, PROBE = (str(Path(__file__).with_name(f"pi_{name}.mjs")) for name in ("extension", "probe"))
EFFORTS = ("off", "minimal", "low", "medium", "high", "xhigh")
REFUSALS = {  # Searched for in the provider's words, which are all that pi keeps of a failure.
    LimitKind.LOGIN: r"\b401\b|unauthori[sz]ed|authentication|no api key",
    LimitKind.USAGE: r"\b(402|429)\b|usage.limit|rate.?limit|too many requests|quota|credit balance|extra usage",
    LimitKind.OUTAGE: r"\b5\d\d\b|overloaded|unavailable|(server|internal|network).?error|connection|fetch failed"
    r"|timed? ?out|terminated|socket",
}
SETTINGS = ("settings.json", "models.json", "keybindings.json", "AGENTS.md", "SYSTEM.md", "APPEND_SYSTEM.md")
RESOURCES = ("extensions", "skills", "prompts", "themes", "bin", "git", "npm")


class Pi(Runtime):
    program = "pi"
    install = "Install it: npm install -g @mariozechner/pi-coding-agent"
    tested_with = "0.73.1"
    markers = r"PI_CODING_AGENT|RIG_PI"
    reports = ("tokens", "dollars")
    lacks = ("mcp",)
    clear_key = "C-c"  # C-u takes only one line.
    tools: ClassVar[Mapping[str, Mapping[str, str]]] = {
        "bash": {"command": "command"},
        "read": {"path": "read"},
        "write": {"path": "write"},
        "edit": {"path": "write"},
        "grep": {"path": "search", "glob": "glob"},
    }
    # The conversation is indented. `rig` is the extension's line under the box, so without it nothing is typed.
    default_patterns: ClassVar[Mapping[str, str]] = {
        "ready": r"\A *\n─+\n(?:.*\n)*?rig$",
        "draft": r"^─+.*(\n(?!─).*)+\Z",
        "working": r"^ [⠀-⣿] .*\.\.\..*\n─",
        "needs_input": r"^ ↑↓ navigate .*\n─+\n(?:[^─].*\n)*rig\b|^Press any key to continue",
        "limited": r"^ Error: 429\b.*\n(?: (?!Error).*\n)* [⠀-⣿] Retrying .*\n─",
        "spinner": r"^ [⠀-⣿] |^ Elapsed \d",
        "lost": r"No session found matching",
    }

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self.quit = "\x04"  # C-d. Typing /quit opens a menu, which takes the cursor out of the box.

    def allows(self) -> str:
        if self.spec.permissions == "ask":
            return super().allows()
        return "edits files and runs any command as you, without asking and with no sandbox of its own"

    def command(self, plan: Plan) -> Command:
        # Offline, it installs none of a repository's pi packages into the worktree. The model is still reached.
        words = [self.program, "--offline", "-e", EXTENSION, "--session-dir", str(plan.own / "sessions")]
        # The flag would displace the file that pi finds by itself.
        theirs = (folder / "APPEND_SYSTEM.md" for folder in (Path(self.seat.worktree, ".pi"), own_folder(plan.env)))
        words += option("--append-system-prompt", next((str(path) for path in theirs if path.is_file()), None))
        words += ["--append-system-prompt", str(plan.role_file)]
        words += option("--model", self.spec.model) + option("--thinking", self.spec.effort)
        words += ["--skill", str(plan.skills)] if self.spec.skills else []
        words += option("--session", plan.conversation) + ["--mode", "json"] * self.spec.headless
        settings = {"hook": plan.hook, "guard": plan.guard, "ask": self.spec.permissions == "ask"}
        return Command([*words, *self.spec.args], env={"RIG_PI": json.dumps(settings)})

    def footprint(self, env: Mapping[str, str]) -> Footprint:
        """The whole folder is shared, because pi reads its login and settings only under locks made beside them."""
        folder = own_folder(env)
        fixed = [*(folder / name for name in (*SETTINGS, *RESOURCES)), Path(env.get("HOME", "/"), ".agents/skills")]
        # Either file can name the variable that holds a key.
        named = re.findall(r'"(\w+)"', read(folder / "models.json") + read(folder / "auth.json"))
        variables = [Footprint().variables, "COPILOT_GITHUB_TOKEN", *sorted(env.keys() & named)]
        return Footprint([folder], fixed, [folder / "sessions"], "|".join(variables))

    def signal(self, event: Mapping[str, Any]) -> Signal:
        if event.get("hook_event_name") == "Figures":
            return Signal(passive=True, context=number(event, "context"), cost=number(event, "cost"))
        return super().signal(event)

    def record(self, launch: Launch, env: Mapping[str, str]) -> Signal | None:
        """The extension leaves a failed request's error beside the conversation, until pi tries again."""
        failure = Path(f"{launch.log}.failure")
        with suppress(OSError):
            if launch.log and failure.is_file():
                with failure.open(encoding="utf-8", errors="replace") as file:
                    signal = Signal(SeatState.IDLE, failure.stat().st_mtime, answer=file.read(4000))
                limit = refusal(signal.answer or "")
                return signal._replace(state=SeatState.LIMITED, limit=limit) if limit else signal
        return None

    def reading(self, entry: Any) -> Reading | None:
        if entry["message"]["role"] != "assistant":
            return None
        fresh, written, cached, output = counts(entry, "message.usage", "input cacheWrite cacheRead output")
        return Reading(time_of(entry), str(entry["id"]), fresh + written, cached, output)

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
        lines, length = text.count("\n") + 1, len(text.replace("\t", "    ").encode("utf-16-le", "replace")) // 2
        return rf" *\[paste #\d+ (\+{lines} lines|{length} chars)\]\s*"

    def inspect(self, env: Mapping[str, str], repo: Path | None) -> Health:
        if missing := self.missing(self.program, env):
            return missing
        version = self.version(env)
        if self.spec.effort and self.spec.effort not in EFFORTS:
            return Health(version, problems=[f"pi has no effort {self.spec.effort!r}. Use one of {', '.join(EFFORTS)}"])
        # Only pi can resolve a model's pattern. It is not started in the repository, whose extensions it would run.
        project = (json_object(read(repo / ".pi/settings.json")) if repo else None) or {}
        default = "/".join(str(project[key]) for key in ("defaultProvider", "defaultModel") if project.get(key))
        model = self.spec.model or (default if project.get("defaultModel") else None)
        words = ["--offline", "--no-session", "-e", PROBE, *option("--model", model), *self.spec.args, "-p"]
        said = self.output(env, *words)
        found = next((one for one in map(json_object, said.splitlines()) if one and "usable" in one), None)
        if found is None and "No models available" not in said:
            return Health(version, problems=[f"pi does not start: {tail(said, 3)}"])
        if not (found and found["usable"]):
            provider = f" to {found['provider']}" if found and found.get("provider", "unknown") != "unknown" else ""
            return Health(version, problems=[f"pi is not logged in{provider}. Run `pi`, then /login"])
        return Health(version, billing(found), model=found["model"])

    def version(self, env: Mapping[str, str]) -> str:
        """From its package where there is one, because `pi --version` takes as long as a start."""
        program = Path(shutil.which(self.program, path=env.get("PATH", "")) or "").resolve()
        package = json_object(read(program.parent.parent / "package.json")) or {}
        return str(package.get("version")) if "piConfig" in package else tail(self.output(env, "--version"), 1)

    def output(self, env: Mapping[str, str], *words: str) -> str:
        """Without a terminal, pi writes its answers to standard error."""
        pipes: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        try:
            done = subprocess.run([self.program, *words], env=env, cwd="/", timeout=PROBE_SECONDS, **pipes)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise RigError(f"{self.program} does not run: {error}. {self.install}") from error
        return str(done.stdout.decode(errors="replace"))


def own_folder(env: Mapping[str, str]) -> Path:
    folder = env.get("PI_CODING_AGENT_DIR") or "~/.pi/agent"
    return Path(re.sub(r"^~(?=/|$)", lambda _: env.get("HOME", "/"), folder))


def read(path: Path) -> str:
    with suppress(OSError):
        return path.read_text(encoding="utf-8", errors="replace")
    return ""


def refusal(error: str) -> LimitKind | None:
    """A status at the start decides, since the words after it may hold any number."""
    status = re.match(r"[45]\d\d\b", error)
    return limit_in(REFUSALS, status[0], re.sub(r"\d", "", error)) if status else limit_in(REFUSALS, error)


def billing(login: Mapping[str, Any]) -> str:
    if login.get("oauth"):
        return f"your {login['provider']} login"
    if login.get("source") == "environment":
        return f"the key in {login.get('label')}"
    return f"pi's key for {login['provider']}"
