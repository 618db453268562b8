"""The process in a headless seat's pane: an input box that makes one non-interactive call of the CLI for each prompt.

It reports through the seat's hook script whatever the CLI's own hooks do not. When a call fails it exits, so that the
supervisor judges the failure as it would an interactive agent's: a limit, a lost conversation or a crash.
"""

import json
import os
import select
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from supervisor import runtimes
from supervisor.model.text import clean
from supervisor.runtimes.base import CONVERSATION
from supervisor.runtimes.custom import Custom
from supervisor.runtimes.input_box import prompts, say


class Runner:
    """Calls the CLI once for each prompt, and keeps track of the conversation."""

    def __init__(self, plan: dict[str, Any]) -> None:
        self.plan = plan
        self.runtime = runtimes.BUILT_IN.get(plan["runtime"], Custom)
        self.conversation: str | None = plan["conversation"]
        self.env = dict(os.environ)
        self.interrupted = False

    def report(self, event: dict[str, Any]) -> None:
        """Pass an event to the seat's hook."""
        # This file uses `subprocess` because its children share the pane's terminal, and have no time limit.
        subprocess.run(self.plan["hook"], shell=True, input=json.dumps(event).encode())

    def run_turn(self, prompt: str) -> None:
        command = self._next_command()
        self.conversation = self.conversation or self.plan["chosen"]
        self.interrupted = False
        with tempfile.TemporaryFile() as prompt_file:
            prompt_file.write(prompt.encode())
            prompt_file.seek(0)
            pipes: dict[str, Any] = {"stdin": prompt_file, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            with subprocess.Popen(command, env=self.env, start_new_session=True, **pipes) as call:
                if not self.plan["hooks"]:
                    self.report({"hook_event_name": "UserPromptSubmit", "prompt": prompt})
                answer = self._show_output(call)
        self.env["RIG_CONTINUING"] = "1"
        if self.interrupted:
            say("Interrupted.")
            self.report({"hook_event_name": "Interrupt"})
        elif call.returncode:
            sys.exit(f"\r\x1b[K{command[0]} exited with status {call.returncode}")
        elif not self.plan["hooks"]:
            self.report({"hook_event_name": "Stop", "last_assistant_message": answer})

    def _next_command(self) -> list[str]:
        """Return the command that resumes the conversation if that is possible, or else begins one."""
        resume = self.plan["again"]
        continuing = "RIG_CONTINUING" in self.env
        if resume and continuing and not self.conversation and self.runtime is Custom:
            status = subprocess.run(["rig", "seat", "status", self.env["RIG_SEAT"], "--json"], stdout=subprocess.PIPE)
            self.conversation = json.loads(status.stdout or "{}").get("conversation")  # From its own `rig hook`.
        can_resume = resume and (self.conversation or (continuing and CONVERSATION not in " ".join(resume)))
        template = resume if can_resume else self.plan["first"]
        return [argument.replace(CONVERSATION, self.conversation or "") for argument in template]

    def _show_output(self, call: "subprocess.Popen[bytes]") -> str:
        """Show a call's output as it comes, and return all that was shown."""
        shown = []
        for line in self._output_lines(call):
            text, conversation, event = self.runtime.parse_headless_line(line)
            self.conversation = conversation or self.conversation
            if text is not None:
                shown.append(text)
                say(clean(text))
            if event:
                self.report(event)
        return "\n".join(shown).strip()

    def _output_lines(self, call: "subprocess.Popen[bytes]") -> Iterator[str]:
        """Yield a call's output until it exits, and interrupt it on Esc or Ctrl-C.

        The end of the pipe is not waited for, since a server that the call leaves behind may keep it open.
        """
        assert call.stdout
        output = call.stdout.fileno()
        pending = b""
        while True:
            has_exited = call.poll() is not None
            ready = select.select([0, output], [], [], 0 if has_exited else 0.2)[0]
            if 0 in ready and os.read(0, 1 << 16) in (b"\x1b", b"\x03", b"") and not has_exited:
                with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group that has just ended.
                    os.killpg(call.pid, signal.SIGKILL if self.interrupted else signal.SIGINT)
                self.interrupted = True
            data = os.read(output, 1 << 20) if output in ready else None
            if data == b"" or (has_exited and not data):
                break
            *complete_lines, pending = (pending + (data or b"")).split(b"\n")
            yield from (line.decode(errors="replace") for line in complete_lines)
        if pending:
            yield pending.decode(errors="replace")


def main() -> None:
    runner = Runner(json.loads(Path(sys.argv[1]).read_bytes()))
    greeting = (
        f"{os.environ['RIG_SEAT']} is headless: each prompt is one call of {runner.plan['runtime']}. Esc interrupts."
    )
    for prompt in prompts("headless", greeting):
        try:
            runner.run_turn(prompt)
        except OSError as error:
            sys.exit(f"\r\x1b[K{error}")


if __name__ == "__main__":
    main()
