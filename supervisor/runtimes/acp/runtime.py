"""Any agent that speaks the protocol. A subclass adds what is particular to one, above all how it is guarded."""

import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from supervisor.model.seats import LimitKind, Quota, Seat, SeatState
from supervisor.rules.status import Signal
from supervisor.runtimes.acp import plan as pane
from supervisor.runtimes.acp.journal import Tokens
from supervisor.runtimes.acp.plan import PanePlan, guard_mark
from supervisor.runtimes.acp.user_files import home_of
from supervisor.runtimes.base import Runtime
from supervisor.runtimes.launching import Command, LaunchContext, SandboxNeeds, own_program
from supervisor.runtimes.parsing import counts, number, objects
from supervisor.runtimes.results import Health, TokenUsage

# How a request for permission is put to the guard, by the protocol's kind of tool.
REQUESTS = {
    "acp:execute": {"command": "command"},
    "acp:read": {"paths": "read"},
    **{f"acp:{kind}": {"paths": "write"} for kind in ("edit", "delete", "move")},
}


class Setup(NamedTuple):
    """What one agent's launch adds to its command."""

    words: Sequence[str] = ()
    files: Mapping[Path, str] = {}
    env: Mapping[str, str] = {}
    meta: Mapping[str, Any] = {}
    # Which of `role`, `model`, `effort` and `mcp` it has seen to. The protocol sets the rest.
    gives: Sequence[str] = ()


class Acp(Runtime):
    """Runs the program in `pane/`, which starts the agent and reports through the seat's hook script."""

    start: ClassVar[tuple[str, ...]] = ()  # The command, unless the team file gives one.
    login_advice: ClassVar[str] = "Log in with the agent's own command"
    login_method: ClassVar[str] = ""  # For an agent that must be told to use the login that it has.
    own_tools: ClassVar[Mapping[str, Mapping[str, str]]] = {}  # As `tools`, for an agent with a pre-tool hook.
    # Modes, the best first. A mode that asks is safe for any seat, since the pane answers.
    modes: ClassVar[tuple[str, ...]] = ("default", "agent-full-access", "agent", "build", "auto")
    asking_modes: ClassVar[tuple[str, ...]] = ("default", "approve", "read-only", "agent")
    capabilities: ClassVar[Mapping[str, Any]] = {}  # Its own additions to what the client says it can do.
    counts_from_start: ClassVar[bool] = False  # Its tokens are a running total for the process.
    exit_pattern: ClassVar[str] = ""  # How a command's output gives its status.
    error_pattern: ClassVar[str] = ""  # A piece of its answer that is really its provider's error.
    notice_pattern: ClassVar[str] = ""  # One that is the program's remark, and not the model's.
    reports: ClassVar[tuple[str, ...]] = ()
    reports_start = True
    lacks = ("skills",)
    hooks_advice = "See whether its settings or its `args` switch hooks off"
    # The last line is always the pane's own, so nothing that the agent says can pass for these.
    default_patterns: ClassVar[Mapping[str, str]] = {
        "ready": rf"^{pane.LABEL.strip()}\s*$",
        "working": rf"^{re.escape(pane.WORKING.strip())}.*\Z",
        "needs_input": rf"^{re.escape(pane.ASKING[:9])}.*\Z",
        "lost": f"^{pane.LOST}",
        "hopeless": rf"^{re.escape(pane.HOPELESS)}\Z",
    }

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self.patterns = dict(self.default_patterns)
        self.words = self.spec.command if seat.runtime == "acp" else self.start
        self.program = next(iter(self.words), "")
        self.tools = {**REQUESTS, **self.own_tools}
        self.has_guard_hook = bool(self.own_tools)

    def words_at_home(self, env: Mapping[str, str]) -> list[str]:
        """Return the command with each leading `~` read as a shell would, on the host that runs it."""
        return [str(home_of(env) / word[2:]) if word.startswith("~/") else word for word in self.words]

    def setup(self, plan: LaunchContext, pre_tool: str | None) -> Setup:
        """Return what gives this agent its role and its hooks. `pre_tool` is to be run before each tool call."""
        return Setup()

    def prepare(self, plan: PanePlan, env: Mapping[str, str]) -> Mapping[str, str]:
        """Make what the agent needs in the seat's own folder, and return more variables for it.

        It runs in the pane, because a sandboxed seat could leave a link there for the supervisor to write through.
        """
        return {}

    def tokens_in(self, message: Mapping[str, Any]) -> Tokens | None:
        """Return the tokens that a message from the agent reports."""
        match message:
            case {"result": {"stopReason": _, "usage": dict(usage)}}:
                return Tokens.reported(usage)
        return None

    def unreported_error(self, log: Path, since: float) -> str:
        """Return the error that ended a turn, for an agent that reports such a turn as an ordinary one."""
        return ""

    def chosen_model(self, env: Mapping[str, str]) -> str:
        """Return the model that the agent's own settings choose, if they say."""
        return ""

    def guard_script(self, guard: str) -> str:
        """Return the lines of shell that ask the guard, and give the agent its verdict."""
        return f"exec {guard}\n"

    def pre_tool_hooks(self, hook: str, pre_tool: str | None) -> list[tuple[str, str]]:
        """List the commands to run before a tool call, each with a pattern for the tools that it is for."""
        wanted = [(self.own_tools, pre_tool), (self.question_tools, f"{hook} question")]
        return [(f"^({'|'.join(tools)})$", command) for tools, command in wanted if tools and command]

    def hook_settings(self, hook: str, pre_tool: str | None) -> dict[str, Any]:
        """Return those hooks in the form that most agents' settings have."""
        handlers = [
            {"matcher": tools, "hooks": [{"type": "command", "command": command}]}
            for tools, command in self.pre_tool_hooks(hook, pre_tool)
        ]
        return {"hooks": {"PreToolUse": handlers}}

    def guard_problem(self) -> str | None:
        if self.has_guard_hook or self.spec.sandbox:
            return None
        return (
            f"rig cannot guard {self.program}, so it could print your .env or write anywhere. "
            "Give the seat `sandbox: true`, or accept that with `guard: off`"
        )

    def launch(self, plan: LaunchContext) -> Command:
        files = {}
        pre_tool = None
        if plan.guard and self.has_guard_hook:
            script = plan.folder / "pre-tool.sh"
            mark = f"true 2>/dev/null >{shlex.quote(str(guard_mark(plan.own)))}\n"
            files[script] = mark + self.guard_script(plan.guard)
            pre_tool = shlex.join(["/bin/sh", str(script)])
        setup = self.setup(plan, pre_tool)
        program, *arguments = (plan.render(word, plan.conversation or "") for word in self.words_at_home(plan.env))
        for_pane = PanePlan(
            runtime=self.seat.runtime,
            named=self.spec.command,
            words=[plan.locate(program), *arguments, *setup.words, *self.spec.args],
            own=str(plan.own),
            hook=plan.hook,
            guard=plan.guard,
            pre_tool=pre_tool,
            role=plan.role,
            role_is_given="role" in setup.gives,
            conversation=plan.conversation,
            asks=self.spec.permissions == "ask",
            model=None if "model" in setup.gives else self.spec.model,
            effort=None if "effort" in setup.gives else self.spec.effort,
            servers={} if "mcp" in setup.gives else plan.servers,
            passed=plan.passed,
            meta=setup.meta,
        )
        path = plan.folder / "acp.json"
        return Command(
            [*own_program("acp.pane"), str(path)], {**files, **setup.files, path: for_pane.dump()}, setup.env
        )

    def describe_permissions(self) -> str:
        if self.spec.permissions == "ask":
            return "shows in its pane whatever its agent asks permission for, other than `rig`, and waits"
        unguarded = "" if self.has_guard_hook else ", and without the guard"
        return f"edits files and runs any command as you, without asking and without a sandbox{unguarded}"

    def sandbox_needs(self, env: Mapping[str, str]) -> SandboxNeeds:
        """Return the files that the command names, such as a script. A link in the worktree could lead anywhere."""
        named = [Path(word) for word in self.words_at_home(env)[1:] if word.startswith("/")]
        return SandboxNeeds(fixed=[path for path in named if path.is_file() and not path.is_symlink()])

    def check_health(self, env: Mapping[str, str], repo: Path | None) -> Health:
        # A templated or relative program can only be found once the worktree exists.
        program = next(iter(self.words_at_home(env)), "")
        if "{" in program or ("/" in program and not program.startswith("/")):
            return Health()
        missing = self.check_installed(program, env)
        if missing:
            return missing
        # A command of the team file's may take `--version` for anything.
        version = "" if self.seat.runtime == "acp" else self.version(env)
        return Health(version, "the account that it is logged in to", model=self.chosen_model(env))

    def version(self, env: Mapping[str, str]) -> str:
        shown = self.probe(env, "--version")
        match = re.search(r"\d+(\.\d+)+(-\w+)?", shown)
        return match[0] if match else shown.splitlines()[0]

    def parse_hook_event(self, event: Mapping[str, Any]) -> Signal:
        signal = super().parse_hook_event(event)
        match event.get("hook_event_name"):
            case "Figures":
                return Signal(passive=True, cost=number(event, "cost"), quota=_quota(event.get("quota")))
            case "StopFailure":
                kind = next((kind for kind in LimitKind if kind == event.get("limit")), LimitKind.REFUSED)
                return signal._replace(state=SeatState.LIMITED, limit=kind)
        return signal

    def parse_usage(self, entry: Any) -> TokenUsage | None:
        fresh, cached, output = counts(entry, "usage", "input cached output")
        occupied = int(number(entry, "occupied") or 0)
        window = int(number(entry, "window") or 0)
        return TokenUsage(float(entry["at"]), str(entry["id"]), fresh, cached, output, occupied, window)


def _quota(windows: object) -> dict[str, Quota]:
    return {
        str(window.get("name")): Quota(number(window, "used") or 0, number(window, "resets_at") or 0)
        for window in objects(windows)
    }
