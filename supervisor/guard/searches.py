"""What `grep` and its relatives would print, and what `find` would list."""

import os
import re
from typing import NamedTuple

from supervisor.guard import files
from supervisor.guard.patterns import like, walk
from supervisor.guard.shell_state import SECRET, UNKNOWN, Options, ShellState

GREPS = files.each("grep egrep fgrep zgrep rg ag ack")
VALUED = "-e -f -m -A -B -C -d --regexp --file --include --exclude --exclude-dir --max-count --context"
RIPGREP_VALUED = "-g --glob --iglob -t -T -r -M --type --type-not --max-depth --sort --color"
PRINTS_NO_LINES = "-c -q -l --count --count-matches --quiet --silent --files --files-with-matches --files-without-match"
EXCLUSIONS = {"rg": "-g '!{}'", "git grep": "-- ':!{}'"}  # How each is told to leave a file out.
MOST_FOUND = 50


def grep(state: ShellState, name: str, args: list[str], stdin: str) -> str:
    """Return what a search would print."""
    options = Options(args, f"{VALUED} {RIPGREP_VALUED}" if name == "rg" else VALUED)
    if options.has(PRINTS_NO_LINES) or (options.has("-L") and name != "rg"):
        return UNKNOWN
    patterns = options.values("-e --regexp")
    operands = options.operands
    if not options.has("-e --regexp -f --file"):
        patterns = operands[:1]
        operands = operands[1:]
    pattern = "|".join(patterns)
    operands, globs = _paths_and_globs(name, options, operands)
    if _is_recursive(name, options):
        if not operands and not (_is_like_ripgrep(name) and stdin):
            operands = ["."]
        secret = _secret_under(state, name, options, operands, globs, pattern)
        if secret:
            exclusion = EXCLUSIONS.get(name, "--exclude='{}'").format(os.path.basename(secret))
            return state.leak(secret, f"Search a narrower folder, or leave that file out with `{exclusion}`.")
    text = state.read_all(operands, stdin)
    if SECRET in text:
        return _matching_part(text, pattern, options)
    return UNKNOWN if operands else text


def _is_like_ripgrep(name: str) -> bool:
    """Say whether it goes into folders and obeys .gitignore without being told to."""
    return "grep" not in name or name == "git grep"


def _is_recursive(name: str, options: Options) -> bool:
    if _is_like_ripgrep(name):
        return True
    return options.has("-r -R --recursive --dereference-recursive") or "recurse" in options.values("-d")


def _paths_and_globs(name: str, options: Options, operands: list[str]) -> tuple[list[str], list[str]]:
    """Return the paths that are searched, and the globs that choose among their files."""
    if name == "git grep":
        globs = [word for word in operands if "*" in word and not word.startswith(":")]
        globs += ["!" + re.sub(r"^:(\(exclude\)|[!^])", "", word) for word in operands if word.startswith(":")]
        operands = [word for word in operands if "*" not in word and not word.startswith(":")]
    else:
        globs = options.values("--include -g --glob --iglob")
        globs += [f"*.{kind}" for kind in options.values("-t --type")]
    return operands, globs + [f"!{glob}" for glob in options.values("--exclude --exclude-dir")]


def _secret_under(
    state: ShellState, name: str, options: Options, folders: list[str], globs: list[str], pattern: str
) -> str | None:
    """Return the first file of credentials that a search of these folders would print from."""
    unrestricted = len(options.values("-u"))
    hidden = "grep" in name or unrestricted > 1 or options.has("--hidden -.")
    ignore = _is_like_ripgrep(name) and not unrestricted and not options.has("--no-ignore --no-ignore-vcs")
    # Plain words mean the same to every grep, so a file that lacks them is known to print nothing.
    sought = pattern.replace("\\|", "|")
    if not re.fullmatch(r"""[\w .:/=,@'"<>|-]+""", sought) or options.has("-v --invert-match -f --file --passthru"):
        sought = ""
    for folder in folders:
        top = state.original(folder)
        secret = files.found_by_search(state.policy, top, globs, hidden=hidden, ignore=ignore, sought=sought)
        if secret:
            return secret
    return None


def _matching_part(text: str, pattern: str, options: Options) -> str:
    """Return what a search prints of a text that has credentials in it."""
    only_names = options.has("-o") and re.fullmatch(r"\^(\[(\^=|[\w-]+)\]\\?[*+]?)+=?", pattern)
    if only_names:
        return re.sub("=.*", "", text)
    if re.fullmatch(r"[\w^=|()]+", pattern.replace("\\|", "|")) and not options.has("-v --invert-match -A -B -C -z"):
        # As in `env | grep PATH`: plain words that are in no secret's name.
        words = re.findall(r"[\w=]+", pattern.lower()) or [""]
        lines = [line for line in text.lower().split("\n") if SECRET in line]
        if all(re.fullmatch(rf"\w+={SECRET}", line) and not any(word in line for word in words) for line in lines):
            return UNKNOWN
    return text


class _NameTest(NamedTuple):
    pattern: str
    last_part_only: bool

    def matches(self, path: str) -> bool:
        return like(os.path.basename(path) if self.last_part_only else path, self.pattern)


class _FindTests:
    """The tests of a `find` command that the guard understands."""

    def __init__(self, words: list[str]) -> None:
        self.wanted: list[_NameTest] = []
        self.unwanted: list[_NameTest] = []
        self.type = ""
        self.depth = 100
        for position, (test, value) in enumerate(zip(words, [*words[1:], ""], strict=False)):
            if test in ("-name", "-iname", "-path", "-ipath"):
                self._add_name(words, position, _NameTest(value, "name" in test))
            elif test == "-type" and "-prune" not in words:
                self.type = value
            elif test == "-maxdepth" and value.isdecimal():
                self.depth = int(value)

    def _add_name(self, words: list[str], position: int, test: _NameTest) -> None:
        is_pruned = "-prune" in words[position:] and "-o" in words[words.index("-prune", position) :]
        if is_pruned:
            self.unwanted += [test, _NameTest(f"*{test.pattern}/*", last_part_only=False)]
        elif words[position - 1] in ("!", "-not"):
            self.unwanted.append(test)
        else:
            self.wanted.append(test)

    def accepts_name(self, path: str) -> bool:
        if self.wanted and not any(test.matches(path) for test in self.wanted):
            return False
        return not any(test.matches(path) for test in self.unwanted)

    def accepts_type(self, path: str) -> bool:
        return self.type in ("", "d" if os.path.isdir(path) else "f")


def listed_by_find(state: ShellState, top: str, words: list[str]) -> list[str]:
    """List what matters of all that `find` would list: the credentials, and one stand-in for the rest."""
    tests = _FindTests(words)
    root = os.path.normpath(state.path(top))
    secrets = []
    for path in walk(root, tests.depth) if os.path.isdir(root) else [root]:
        printed = state.within_limits(top.rstrip("/") + path[len(root.rstrip("/")) :])
        if tests.accepts_name(printed) and files.is_protected(state.policy, path) and tests.accepts_type(path):
            secrets.append(printed)
    return [*secrets[:MOST_FOUND], f"{top}/{UNKNOWN}"]
