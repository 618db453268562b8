"""One simple command. Those that run another are followed here, and the rest are passed on by their name."""

import os
import re
from itertools import takewhile

from supervisor.guard import forges, git, installs, programs, searches, shell_builtins
from supervisor.guard.files import each
from supervisor.guard.policy import Policy
from supervisor.guard.shell_state import MAX_DEPTH, SECRET, UNKNOWN, Options, ShellState, UnreadableError

SHELLS = each("sh bash zsh dash ksh ash fish")
# Commands that run the rest of their arguments, with their options that take a value.
WRAPPERS = {
    **dict.fromkeys(each("nohup command builtin setsid busybox chronic unbuffer npx"), ""),
    "sudo": "-u -g -p -D",
    "doas": "-u",
    "env": "-u -C -S --unset --chdir",
    "time": "-f -o",
    "exec": "-a",
    "timeout": "-s -k --signal --kill-after",
    "nice": "-n",
    "ionice": "-c -n",
    "stdbuf": "-i -o -e",
    "flock": "-w",
    "xargs": "-I -n -P -d -L -s -a -E",
    "watch": "-n",
    "dotenv": "-e -f",
    "uv run": "--with --env-file -p --python",
    "rig heavy": "",
    "poetry run": "",
    "pipenv run": "",
    "bundle exec": "",
}
PRINT_SECRETS = (
    *("gh auth token", "gh auth status -t", "gh auth status --show-token", "git credential fill", "op read"),
    *("gcloud auth print-access-token", "gcloud auth print-identity-token", "az account get-access-token"),
    *("aws configure export-credentials", "aws ecr get-login-password", "aws secretsmanager get-secret-value"),
    *("aws configure get aws_secret_access_key", "kubectl config view --raw", "heroku auth:token", "dotenv list"),
    *("security find-generic-password", "security find-internet-password", "security dump-keychain"),
)


class Commands(ShellState):
    """Each method judges a command, and returns what it would print."""

    def __init__(self, policy: Policy, cwd: str) -> None:
        super().__init__(policy, cwd)
        self.depth = 0

    def script(self, text: str, stdin: str = "") -> str:
        raise NotImplementedError

    def descend(self) -> tuple[str, dict[str, str]]:
        """Go a level down, and return the folder and the variables that a subshell puts back when it ends."""
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise UnreadableError
        return self.cwd, self.variables

    def call(self, words: list[str], stdin: str) -> str:
        """Judge a command that is given as its words."""
        if not words:
            return ""
        program, *args = words
        self.show(program)  # In the shell's "command not found".
        name = os.path.basename(program)
        printer = self._secret_printer(name, args)
        if printer:
            advice = f"Pass its output on without printing it, as in `NAME=$({printer}) COMMAND`."
            return self.leak(f"`{printer}`", advice)
        forges.judge(self.policy, name, args)
        if args and f"{name} {args[0]}" in WRAPPERS:
            name = f"{name} {args.pop(0)}"
        if name in WRAPPERS:
            return self._run_wrapper(name, Options(args, WRAPPERS[name], stop=True), stdin)
        if name in SHELLS:
            return self._run_shell(Options(args, "-o -O --rcfile", stop=True), stdin)
        installs.judge(self, program, args)
        if name == "find":
            return self._run_find(args)
        if name == "git":
            return git.run(self, args)
        if name in ("source", ".", "eval"):
            return self._run_in_this_shell(name, args, stdin)
        output = shell_builtins.run(self, name, args, stdin)
        return programs.run(self, name, args, stdin) if output is None else output

    def _secret_printer(self, name: str, args: list[str]) -> str | None:
        """Return the command that this one is, of those known to print secrets."""
        for command in (*self.policy.commands, *PRINT_SECRETS):
            first, *rest = command.split() or [""]
            if os.path.basename(first) == name and rest in (args[: len(rest)], Options(args).operands[: len(rest)]):
                return command
        return None

    def _run_child(self, words: list[str]) -> str:
        saved = self.descend()
        self.variables = dict(self.variables)
        output = self.call(words, "")
        self.cwd, self.variables = saved
        self.depth -= 1
        return self.within_limits(output)

    def _run_in_this_shell(self, name: str, args: list[str], stdin: str) -> str:
        """Follow `source` or `eval`. Given credentials, they only load them."""
        if name == "eval":
            text = " ".join(args)
            loads_credentials = SECRET in text and bool(re.match(f"(export )?[{UNKNOWN}{SECRET}]", text))
        else:
            text = self.read_all(args[:1], stdin)
            loads_credentials = SECRET in text
        if not loads_credentials:
            return self.script(text, stdin)
        self.assign([SECRET])
        return ""

    def _run_wrapper(self, name: str, options: Options, stdin: str) -> str:
        words = list(options.operands)
        if name in ("timeout", "flock"):
            words = words[1:]  # The first is a time or a file.
        if name == "command" and options.has("-v -V"):
            return UNKNOWN
        if name == "xargs":
            return self._run_xargs(words, options, stdin)
        if name == "watch":
            return self._run_child(["sh", "-c", " ".join(words)])
        saved = self.descend()
        words = self._set_up_environment(name, options, words)
        if not words and name == "env":
            words = ["printenv"]
        output = self.call(words, stdin)
        self.depth -= 1
        if name not in ("command", "builtin", "time"):  # These run their command in this very shell.
            self.cwd, self.variables = saved
        return output

    def _set_up_environment(self, name: str, options: Options, words: list[str]) -> list[str]:
        """Set the variables that a wrapper gives its command, and return that command's words."""
        self.variables = {} if name == "env" and options.has("-i") else dict(self.variables)
        if name == "env":
            self.variables |= dict.fromkeys(options.values("-u --unset"), "")
            self.cwd = self.path(options.last("-C --chdir", self.cwd))
            words = " ".join(options.values("-S")).split() + words
        if name == "dotenv" or options.has("--env-file"):
            if words[:1] == ["run"]:
                words = words[1:]
            for path in options.values("-e -f --env-file") or [".env"]:
                self.load(path)
        while words and ("=" in words[0] or SECRET in words[0] or words[0] == "--"):
            self.assign([words.pop(0)])
        return words

    def _run_xargs(self, words: list[str], options: Options, stdin: str) -> str:
        items = self.read_all(options.values("-a"), stdin).split() or [UNKNOWN]
        placeholders = options.values("-I")
        if placeholders:
            return self._run_for_each(words, placeholders[0], items)
        return self._run_child([*(words or ["echo"]), *items])

    def _run_for_each(self, words: list[str], placeholder: str, items: list[str]) -> str:
        output = ""
        for item in items:
            output += self._run_child([word.replace(placeholder, item) for word in words])
        return output

    def _run_shell(self, options: Options, stdin: str) -> str:
        operands = options.operands
        saved = self.descend()
        was_tracing = self.tracing
        self.variables = self.variables | {str(number): word for number, word in enumerate(operands[1:10])}
        self.variables["@"] = " ".join(operands[2:])
        self.tracing = options.has("-x")
        if options.has("-c"):
            output = self.script(operands[0] if operands else "", stdin)
        elif options.has("-x -v") and operands and SECRET in self.read(operands[0]):
            output = SECRET  # It prints each line of the file as it runs it.
        elif options.has("-n") or (operands and not options.has("-s")):
            output = ""  # A script file is not read.
        else:
            output = self.script(stdin)
        self.cwd, self.variables = saved
        self.depth -= 1
        self.tracing = was_tracing
        return output

    def _run_find(self, args: list[str]) -> str:
        if args[:1] in (["-L"], ["-H"], ["-P"]):
            args = args[1:]
        actions = [position for position, arg in enumerate(args) if arg in ("-exec", "-execdir", "-ok", "-delete")]
        if not actions and not self.captured:
            return UNKNOWN
        tops = list(takewhile(lambda arg: not arg.startswith("-") and arg not in ("(", "!"), args))
        tests = args[len(tops) : min(actions, default=None)]
        paths = []
        for top in tops or ["."]:
            paths += searches.listed_by_find(self, top, tests)
        if not actions:
            return "\n".join(paths) + "\n"
        return "".join(self._run_for_each(_action_at(args, position), "{}", paths) for position in actions)


def _action_at(args: list[str], position: int) -> list[str]:
    """Return the command that one of `find`'s actions runs."""
    if args[position] == "-delete":
        return ["rm", "{}"]
    return list(takewhile(lambda arg: arg not in (";", "+"), args[position + 1 :]))
