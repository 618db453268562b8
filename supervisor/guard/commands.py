"""One simple command: the shell's own, those that run another, and the rest by their name."""

import os
import re

from supervisor.guard import files, git, installs, programs
from supervisor.guard.files import each
from supervisor.guard.patterns import like, walk
from supervisor.guard.policy import Policy
from supervisor.guard.shell_state import MAX_DEPTH, SECRET, UNKNOWN, Options, RefusedError, ShellState, UnreadableError

SHELLS = each("sh bash zsh dash ksh ash fish")
# Those that run the rest of their arguments, with their options that take a value.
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
TELLING = (
    *("gh auth token", "gh auth status -t", "gh auth status --show-token", "git credential fill", "op read"),
    *("gcloud auth print-access-token", "gcloud auth print-identity-token", "az account get-access-token"),
    *("aws configure export-credentials", "aws ecr get-login-password", "aws secretsmanager get-secret-value"),
    *("aws configure get aws_secret_access_key", "kubectl config view --raw", "heroku auth:token", "dotenv list"),
    *("security find-generic-password", "security find-internet-password", "security dump-keychain"),
)


class Commands(ShellState):
    def __init__(self, policy: Policy, cwd: str) -> None:
        super().__init__(policy, cwd)
        self.depth = 0
        self.pushed: list[str] = []
        self.tracing = False

    def script(self, text: str, stdin: str = "") -> str:
        raise NotImplementedError

    def descend(self) -> tuple[str, dict[str, str]]:
        """Goes a level down, and returns what a subshell puts back when it ends."""
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise UnreadableError
        return self.cwd, self.variables

    def child(self, words: list[str], stdin: str) -> str:
        saved = self.descend()
        self.variables = dict(self.variables)
        output = self.call(words, stdin)
        (self.cwd, self.variables) = saved
        self.depth = self.depth - 1
        return self.spend(output)

    def call(self, words: list[str], stdin: str) -> str:
        if not words:
            return ""
        self.show(words[0])  # In the shell's "command not found".
        name = os.path.basename(words[0])
        args = words[1:]
        for listed in (*self.policy.commands, *TELLING):
            first, *rest = listed.split() or [""]
            if os.path.basename(first) == name and rest in (args[: len(rest)], Options(args).operands[: len(rest)]):
                return self.leak(
                    f"`{listed}`", f"Pass its output on without printing it, as in `NAME=$({listed}) COMMAND`."
                )
        if [name, *args[:2]] == ["gh", "pr", "merge"]:
            raise RefusedError("Only rig merges. Commit on your own branch and hand the work in with `rig done`.")
        if args and f"{name} {args[0]}" in WRAPPERS:
            name = f"{name} {args[0]}"
            args = args[1:]
        if name in WRAPPERS:
            return self.wrapper(name, Options(args, WRAPPERS[name], stop=True), stdin)
        if name in SHELLS:
            return self.shell(Options(args, "-o -O --rcfile", stop=True), stdin)
        installs.judge(self, words[0], args)
        if name == "find":
            return self.find(args)
        output = git.run(self, args) if name == "git" else self.builtin(name, args, stdin)
        return programs.run(self, name, args, stdin) if output is None else output

    def assign(self, words: list[str]) -> None:
        for word in words:
            name, equals, value = word.partition("=")
            if SECRET in name or (UNKNOWN in name and SECRET in value):
                self.load(self.source)
            elif equals:
                self.variables[name] = value
            if self.tracing:
                self.show(word)

    def builtin(self, name: str, args: list[str], stdin: str) -> str | None:
        options = Options(args, {"printf": "-v", "read": "-d -p -n -t -u"}.get(name, ""), stop=True)
        operands = options.operands
        if name in ("echo", "printf"):
            if name == "printf":
                operands = operands[1:] if "%" in "".join(operands[:1]) else [w.replace("\\n", "\n") for w in operands]
            return (
                ""
                if name == "printf" and options.has("-v")
                else (" " if name == "echo" else "\n").join(operands) + "\n"
            )
        if name in ("cd", "pushd", "popd"):
            target = (operands or ["~"])[0]
            if name == "popd" or target == "-":
                target = self.pushed.pop() if name == "popd" and self.pushed else self.variable("OLDPWD")
            self.pushed += [self.cwd] * (name == "pushd")
            self.variables["OLDPWD"] = self.cwd
            self.cwd = os.path.normpath(self.path(target))
        elif name in ("source", ".", "eval"):
            text = " ".join(args) if name == "eval" else programs.contents(self, args[:1], stdin)
            if SECRET not in text or not (name != "eval" or re.match(f"(export )?[{UNKNOWN}{SECRET}]", text)):
                return self.script(text, stdin)
            self.assign([SECRET])
        elif name in ("printenv", "set", "export", "declare", "typeset", "local", "readonly"):
            if name == "set" and args:
                self.tracing = (self.tracing or options.has("-x") or "xtrace" in args) and "+x" not in args
            elif not operands:
                return "" if options.has("-f -F") or name == "local" else self.environment() or UNKNOWN
            elif name == "printenv" or options.has("-p"):
                return "\n".join(self.variable(word) for word in operands)
            else:
                self.assign(operands)
        elif name in ("read", "mapfile", "readarray"):
            line = stdin.partition("\n")[0] if len(operands) == 1 else ""
            self.variables |= dict.fromkeys(operands or ["REPLY"], SECRET if SECRET in stdin else line or UNKNOWN)
            if len(operands) > 1 and f"={SECRET}" in stdin and self.variables.get("IFS") == "=":
                self.variables[operands[0]] = UNKNOWN
        elif name == "unset":
            self.variables |= dict.fromkeys(operands, "")
        elif name in ("pwd", "realpath", "readlink", "ls"):
            paths = [word for word in operands if not os.path.isdir(self.path(word))] if name == "ls" else operands
            return self.cwd if name == "pwd" else "\n".join(paths) or UNKNOWN
        else:
            return None
        return ""

    def wrapper(self, name: str, options: Options, stdin: str) -> str:
        words = options.operands[name in ("timeout", "flock") :]
        if name == "command" and options.has("-v -V"):
            return UNKNOWN
        if name == "xargs":
            items = programs.contents(self, options.values("-a"), stdin).split() or [UNKNOWN]
            marks = options.values("-I")
            if marks:
                return "".join(self.child([word.replace(marks[0], item) for word in words], "") for item in items)
            return self.child([*(words or ["echo"]), *items], "")
        if name == "watch":
            return self.child(["sh", "-c", " ".join(words)], "")
        saved = self.descend()
        self.variables = {} if name == "env" and options.has("-i") else dict(self.variables)
        if name == "env":
            self.variables |= dict.fromkeys(options.values("-u --unset"), "")
            self.cwd = self.path((options.values("-C --chdir") or [self.cwd])[-1])
            words = " ".join(options.values("-S")).split() + words
        if name == "dotenv" or options.has("--env-file"):
            words = words[words[:1] == ["run"] :]
            for path in options.values("-e -f --env-file") or [".env"]:
                self.load(path)
        while words and ("=" in words[0] or SECRET in words[0] or words[0] == "--"):
            self.assign([words.pop(0)])
        output = self.call(words or ["printenv"] * (name == "env"), stdin)
        self.depth -= 1
        if name not in ("command", "builtin", "time"):
            self.cwd, self.variables = saved
        return output

    def shell(self, options: Options, stdin: str) -> str:
        operands = options.operands
        saved = self.descend()
        tracing = self.tracing
        self.variables = self.variables | {str(at): word for at, word in enumerate(operands[1:10])}
        self.variables["@"] = " ".join(operands[2:])
        self.tracing = options.has("-x")
        if options.has("-x -v") and not options.has("-c") and operands and SECRET in self.read(operands[0]):
            output = SECRET
        elif options.has("-c"):
            output = self.script("".join(operands[:1]), stdin)
        else:
            output = "" if options.has("-n") or (operands and not options.has("-s")) else self.script(stdin)
        (self.cwd, self.variables) = saved
        self.depth = self.depth - 1
        self.tracing = tracing
        return output

    def find(self, args: list[str]) -> str:
        args = args[args[:1] in (["-L"], ["-H"], ["-P"]) :]
        start = next((at for at, arg in enumerate(args) if arg.startswith("-") or arg in ("(", "!")), len(args))
        actions = [at for at, arg in enumerate(args) if arg in ("-exec", "-execdir", "-ok", "-delete")]
        if not actions and not self.captured:
            return UNKNOWN
        found = [
            path for top in args[:start] or ["."] for path in self.found(top, args[start : min(actions, default=None)])
        ]
        output = "" if actions else "\n".join(found) + "\n"
        for at in actions:
            end = next((end for end in range(at, len(args)) if args[end] in (";", "+")), len(args))
            words = ["rm", "{}"] if args[at] == "-delete" else args[at + 1 : end]
            output += "".join(self.child([word.replace("{}", path) for word in words], "") for path in found)
        return output

    def found(self, top: str, tests: list[str]) -> list[str]:
        """What matters of all that `find` would list: credentials, and a stand-in for the rest."""
        wanted = []
        unwanted = []
        kind = ""
        depth = 100
        for at, (test, value) in enumerate(zip(tests, [*tests[1:], ""], strict=False)):
            if test in ("-name", "-iname", "-path", "-ipath"):
                pruned = "-prune" in tests[at:] and "-o" in tests[tests.index("-prune", at) :]
                if pruned or tests[at - 1] in ("!", "-not"):
                    unwanted += [("name" in test, value), *[(False, f"*{value}/*")] * pruned]
                else:
                    wanted.append(("name" in test, value))
            kind = value if test == "-type" and "-prune" not in tests else kind
            depth = int(value) if test == "-maxdepth" and value.isdecimal() else depth
        root = os.path.normpath(self.path(top))
        notable = []
        rest = [f"{top}/{UNKNOWN}"]
        for path in walk(root, depth) if os.path.isdir(root) else [root]:
            word = self.spend(top.rstrip("/") + path[len(root.rstrip("/")) :])
            hits = [like(os.path.basename(word) if last else word, pattern) for last, pattern in wanted + unwanted]
            if (wanted and not any(hits[: len(wanted)])) or any(hits[len(wanted) :]):
                continue
            if files.named(self.policy, path) and kind in ("", "d" if os.path.isdir(path) else "f"):
                notable.append(word)
        return notable[:50] + rest
