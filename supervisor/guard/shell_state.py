"""What a command has done so far, had it run: its folder, its variables and its copies of credentials.

Values and output are followed as text, in which one mark stands for what cannot be known and another for a credential.
A command is refused when the second would reach the terminal, so loading, counting and piping need no rules.
"""

import os
import re
import time

from supervisor.guard import files
from supervisor.guard.patterns import MAX_SECONDS, head, inside
from supervisor.guard.policy import Policy

UNKNOWN = "\ue000"
SECRET = "\ue001"
MAX_TEXT = 200_000  # Characters in a command, or in any value that it builds.
MAX_DEPTH = 64  # Of blocks, substitutions, wrappers and shells, taken together.


class RefusedError(Exception):
    """The command is refused. The message is the reason."""


class UnreadableError(Exception):
    """The text is not understood, or is past a limit."""


class Options:
    """A program's arguments, split as getopt would. `valued` lists the options that take a value.

    With `stop`, the first operand ends the options. Several names of options are always given as one text.
    """

    def __init__(self, args: list[str], valued: str = "", *, stop: bool = False) -> None:
        self.given: list[tuple[str, str]] = []  # Each option, with its value.
        self.operands: list[str] = []
        takes_value = valued.split()
        rest = iter(args)
        for arg in rest:
            if arg == "--":
                self.operands += rest
            elif arg.startswith("--"):
                name, equals, value = arg.partition("=")
                self.given.append((name, next(rest, "") if name in takes_value and not equals else value))
            elif arg.startswith("-") and arg != "-":
                for at, letter in enumerate(arg[1:], 2):
                    if f"-{letter}" in takes_value:
                        self.given.append((f"-{letter}", arg[at:] or next(rest, "")))
                        break
                    self.given.append((f"-{letter}", ""))
            else:
                self.operands += [arg, *rest] if stop else [arg]

    def values(self, names: str) -> list[str]:
        return [value for name, value in self.given if name in names.split()]

    def last(self, names: str, default: str) -> str:
        """Return the value of the last of these options that was given."""
        values = self.values(names)
        return values[-1] if values else default

    def has(self, names: str) -> bool:
        return bool(self.values(names))


class ShellState:
    """The shell's state, and what reading and writing files would do in it."""

    def __init__(self, policy: Policy, cwd: str) -> None:
        self.policy = policy
        self.cwd = cwd
        self.variables = {"HOME": policy.home or UNKNOWN, **policy.variables, **dict.fromkeys(policy.secrets, SECRET)}
        self.copies: dict[str, str] = {}  # From a copy or a link to what it was made from.
        self.source = ""  # Where the latest credential came from.
        self.advice = ""  # How to use that credential without printing it.
        self.captured = False  # Whether another command reads the output.
        self.pushed: list[str] = []  # The folders that `pushd` has left.
        self.tracing = False  # Whether `set -x` is on.
        self.deadline = time.thread_time() + MAX_SECONDS

    def within_limits(self, text: str = "") -> str:
        """Return the text, unless it is too long or the time is up."""
        if len(text) > MAX_TEXT or time.thread_time() > self.deadline:
            raise UnreadableError
        return text

    def path(self, word: str) -> str:
        """Return the full path that a word names."""
        self.within_limits()
        return word if word.startswith(UNKNOWN) else files.absolute(self.policy, word, self.cwd)

    def leak(self, source: str, advice: str) -> str:
        """Note where a credential comes from, and return the mark that stands for it."""
        self.source = source
        self.advice = advice
        return SECRET

    def show(self, output: str) -> None:
        """Refuse output that reaches the terminal with a credential in it."""
        if SECRET in output:
            raise RefusedError(
                f"This would print credentials from {self.source or 'a variable'}. {self.advice}".strip()
            )

    def variable(self, name: str) -> str:
        value = self.cwd if name == "PWD" else self.variables.get(name, UNKNOWN)
        if SECRET in value:
            self.leak(f"${name}", f'Use it without printing it; `test -n "${name}"` tells whether it is set.')
        return value

    def assign(self, words: list[str]) -> None:
        """Set variables from words such as NAME=VALUE. Such words may also be the text of a file of credentials."""
        for word in words:
            name, equals, value = word.partition("=")
            if SECRET in name or (UNKNOWN in name and SECRET in value):
                self.load(self.source)
            elif equals:
                self.variables[name] = value
            if self.tracing:
                self.show(word)

    def environment(self) -> str:
        """Return what printing the environment would show of credentials."""
        lines = "".join(f"{name}={SECRET}\n" for name, value in self.variables.items() if SECRET in value)
        if lines:
            self.leak("the environment", "Print only the variable that you need, with `printenv NAME`.")
        return lines

    def load(self, path: str) -> None:
        """Mark the variables that a file of credentials sets."""
        names = re.findall(r"(?m)^[ \t]*(?:export +)?(\w+)=", head(self.original(path)))
        self.variables |= dict.fromkeys([name for name in names if name not in ("PATH", "HOME")] or [UNKNOWN], SECRET)

    def original(self, word: str) -> str:
        """Return the path that a word names, or the one that it was copied from."""
        path = self.path(word)
        for copy, source in reversed(self.copies.items()):
            if inside(os.path.normpath(path), copy):
                return source + os.path.normpath(path)[len(copy) :]
        return path

    def read(self, word: str) -> str:
        """Return what printing a file would show."""
        if SECRET in word or "\n" in word:  # Not a name, but the output of `<(...)`.
            return word
        path = self.original(word)
        if files.is_environ(path):
            return self.environment()
        if path != SECRET and not files.is_secret(self.policy, path):
            return UNKNOWN + "\n"
        mark = self.leak(word.replace(UNKNOWN, "*"), files.ADVICE)
        return f"{UNKNOWN}={mark}\n" if files.is_dotenv(path) else mark + "\n"

    def read_all(self, operands: list[str], stdin: str) -> str:
        """Return what a program such as `cat` reads, given these operands."""
        return "".join(stdin if word in ("-", "/dev/stdin") else self.read(word) for word in operands or ["-"])

    def write(
        self, word: str, output: str = "", *, follow: bool = True, tree: bool = False, folder: bool = False
    ) -> None:
        """Judge writing `output` to a file. The options are those of `files.unwritable`."""
        path = self.path(word)
        if path in files.TERMINAL:
            self.show(output)
        elif SECRET in output and path not in files.DEVICES and not files.is_secret(self.policy, path):
            self.copies[os.path.normpath(path)] = SECRET
        known_start, has_unknown, _ = path.replace(SECRET, UNKNOWN).partition(UNKNOWN)
        if not word or not known_start:
            return
        if not has_unknown:
            reason = files.unwritable(self.policy, path, follow=follow, tree=tree, folder=folder)
        elif any(root.startswith(known_start) for root in self.policy.writable):
            return  # The rest of it may well lead into a folder of the seat's.
        else:
            reason = files.unwritable(self.policy, known_start + "*")
        if reason:
            raise RefusedError(reason)

    def mentioned(self, text: str) -> str | None:
        """Return a file of credentials that is named anywhere in some text."""
        text = re.sub(r"\$\{?HOME\}?", "~", text)
        words = dict.fromkeys(re.findall(r"[\w.~/@+-]+", text + " " + re.sub(r"""['"\\]""", "", text), re.ASCII))
        deadline = time.thread_time() + MAX_SECONDS
        for word in words:
            name = word.rstrip(".")[-4096:]
            if time.thread_time() > deadline:  # In a huge text, only the usual names are looked for.
                holds_credentials = files.is_dotenv(name) or os.path.basename(name) in files.KEYS
            else:
                holds_credentials = files.is_secret(self.policy, files.absolute(self.policy, name, self.cwd))
            if holds_credentials:
                return str(word)
        return next((vault for vault in self.policy.vaults if vault in text), None)

    def doubt(self, text: str) -> None:
        """Judge a command that cannot be followed. It is refused if it names a file of credentials."""
        word = self.mentioned(text)
        if word:
            raise RefusedError(
                f"This command names {word[-200:]}, which holds credentials, and is too long or intricate to check. "
                "Split it into simpler commands."
            )
