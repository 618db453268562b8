"""What well-known programs print and write. One that is not listed is taken to do neither."""

import os
import re

from supervisor.guard import files, searches
from supervisor.guard.files import each
from supervisor.guard.shell_state import SECRET, UNKNOWN, Options, RefusedError, ShellState

PRINTERS = each(
    """cat tac nl head tail less more most bat batcat view vi vim nano od xxd hexdump hd strings base64 base32 sort uniq
    cut paste join comm column fold fmt pr rev expand unexpand tr diff sdiff colordiff shuf iconv zcat envsubst"""
)
PRINTER_VALUED = {"head": "-n -c", "tail": "-n -c", "cut": "-d -f -c -b", "sort": "-k -t -o", "diff": "-x --exclude"}
# Programs whose first operand is a script, with their options that take a value.
FILTERS = {"sed": "-e -f --expression --file", "jq": "-f --indent", "yq": "-o -p"}
FILTERS |= dict.fromkeys(("awk", "gawk", "mawk"), "-F -v -f -i")
# Programs that change each of their operands, with their options that take a value.
CHANGERS = {"touch": "-d -r -t --date --reference", "truncate": "-s -r --size --reference", "mkdir": "-m --mode"}
CHANGERS |= dict.fromkeys(("rm", "rmdir", "unlink", "shred", "mkfifo", "tee", "sponge", "chmod", "chown", "chgrp"), "")
COPIERS = {"cp": "-t -S", "mv": "-t -S", "ln": "-t -S", "install": "-t -m -o -g", "scp": "-i -P -o -F"}
COPIERS["rsync"] = "-e -f --exclude --include --filter --exclude-from --files-from"
# Programs that write where an option says, with those options.
OUTPUTS = {"curl": "-o --output --output-dir -D --dump-header -c --cookie-jar", "sort": "-o --output", "unzip": "-d"}
OUTPUTS |= {"wget": "-O --output-document -P --directory-prefix -o", "patch": "-d -o"}
OUTPUTS |= dict.fromkeys(("cc", "gcc", "g++", "clang"), "-o")
# Interpreters, with the options that give them code.
INTERPRETERS = {
    "python": "-c",
    "node": "-e -p --eval --print",
    "bun": "-e -p",
    "ruby": "-e",
    "perl": "-e -E",
    "php": "-r",
}
# Scripts that keep only the names from lines of NAME=VALUE.
NAMES_ONLY = r"cut -d ?= -f ?1|cut -f ?1 -d ?=|awk -F ?= \{ ?print \$1 ?\}|sed (-[Ee] )?s/=\.[*+]\$?/[^&\\/]*/g?"
# In a script: a call that opens a file, and one that prints the environment.
OPENS = r"(?:open|Path|read\w{0,12}|_values)\(\s{0,9}"
PRINTS_ENVIRONMENT = (
    r"(?:print\w*|log|puts|dumps|stringify|^)[( ]{0,2}(?:dict\()?(?:os\.environ|os\.getenv|process\.env|\$?ENV)"
    r"""(?:(?:\.get\(|[.\[({])["']?(\w+)|\)|$)"""
)


def run(state: ShellState, name: str, args: list[str], stdin: str) -> str:
    """Judge what a program writes, and return what it prints."""
    unversioned = name.rstrip("0123456789.")
    if name in OUTPUTS:
        _judge_output_options(state, name, args)
    if name in PRINTERS or name in FILTERS:
        output = _run_printer(state, name, args, stdin)
        if SECRET in output and re.match(f"({NAMES_ONLY})( [^-]|$)", " ".join([name, *args])):
            return re.sub("=.*", "", output)
        return output
    if name in searches.GREPS:
        return searches.grep(state, name, args, stdin)
    if unversioned in INTERPRETERS:
        return _run_interpreter(state, unversioned, args, stdin)
    if name in CHANGERS:
        _change(state, name, Options(args, CHANGERS[name]), stdin)
        return stdin if name == "tee" else ""
    if name == "dd":
        return _run_dd(state, args, stdin)
    _judge_writer(state, name, args, stdin)
    return UNKNOWN


def _judge_writer(state: ShellState, name: str, args: list[str], stdin: str) -> None:
    if name in COPIERS:
        copy(state, name, Options(args, COPIERS[name] + " --target-directory"))
    elif name == "tar" and args:
        _judge_tar(state, args)
    elif name in ("apply_patch", "applypatch"):
        for path, deleted in files.patched("\n".join([*args, stdin])):
            state.write(path, follow=not deleted)


def _judge_output_options(state: ShellState, name: str, args: list[str]) -> None:
    other_valued = "-H -d -X -u -A -w -F" if name == "curl" else ""
    options = Options(args, f"{OUTPUTS[name]} {other_valued}")
    targets = options.values(OUTPUTS[name])
    if not targets and _writes_here(name, options):
        targets = ["."]
    for target in targets:
        state.write("" if target == "-" else target)


def _writes_here(name: str, options: Options) -> bool:
    """Say whether a program that is given no target writes in the current folder."""
    if options.has("--dry-run --version --help"):
        return False
    if name == "wget":
        return not options.has("--spider")
    return name == "patch" or (name == "curl" and options.has("-O --remote-name"))


def _run_dd(state: ShellState, args: list[str], stdin: str) -> str:
    settings = {key: value for key, _, value in (arg.partition("=") for arg in args)}
    output = state.read(settings["if"]) if "if" in settings else stdin
    state.write(settings.get("of", ""), output)
    return "" if "of" in settings else output


def _judge_tar(state: ShellState, args: list[str]) -> None:
    first = args[0] if args[0].startswith("-") else f"-{args[0]}"  # As in `tar xf`.
    options = Options([first, *args[1:]], "-f --file -C --directory")
    if options.has("-x --extract") and not options.has("-O --to-stdout"):
        state.write(options.last("-C --directory", "."), folder=True)
    elif options.has("-c -r -u --create"):
        archives = options.values("-f --file")
        state.write(archives[0].removeprefix("-") if archives else "")


def _run_printer(state: ShellState, name: str, args: list[str], stdin: str) -> str:
    options = Options(args, FILTERS.get(name) or PRINTER_VALUED.get(name, ""))
    inputs = _input_files(name, options)
    if name in FILTERS and options.has("-i --in-place --inplace"):
        for word in inputs:
            state.write(word)
        return ""
    if (name == "diff" and options.has("-q --brief")) or (name == "sort" and options.has("-o")):
        return UNKNOWN
    output = state.read_all(inputs, stdin)
    return output if name in ("cat", "head", "tail", "sort", "uniq") or SECRET in output else UNKNOWN


def _input_files(name: str, options: Options) -> list[str]:
    """Return the operands that are files, and not a filter's script."""
    if name == "tr":
        return []
    operands = options.operands
    if name in ("jq", "yq"):  # `--arg NAME VALUE` and `yq eval` come before the filter too.
        skipped = 2 * len(options.values("--arg --argjson"))
        if operands[:1] in (["e"], ["eval"]):
            skipped += 1
        operands = operands[skipped:]
    script_options = "-e -f --expression --file" if name == "sed" else "-f"
    if name not in FILTERS or options.has(script_options):
        return operands
    return operands[2:] if operands[:1] == [""] else operands[1:]  # The first is for BSD's `sed -i ''`.


def _run_interpreter(state: ShellState, name: str, args: list[str], stdin: str) -> str:
    if name == "node":
        args = ["-p" if arg == "-pe" else arg for arg in args]
    options = Options(args, INTERPRETERS[name] + " -m -M -I")
    code = "\n".join(options.values(INTERPRETERS[name]))
    operands = options.operands
    if name in ("perl", "ruby") and options.has("-i"):
        for word in operands:
            state.write(word)
        return ""
    if code:
        output = state.read_all(operands, stdin) + _printed_by_code(state, code)
    elif options.values("-m") == ["json.tool"]:
        return state.read_all(operands[:1], stdin)
    elif options.has("-m") or operands[:1] not in ([], ["-"]):
        return UNKNOWN  # A module or a script file, which is not read.
    else:
        output = _printed_by_code(state, stdin)
    return SECRET if SECRET in output else UNKNOWN


def _printed_by_code(state: ShellState, code: str) -> str:
    """Guess what a script prints, from the files and the variables that it names."""
    output = ""
    # A longer script often holds a file's name as mere data, so there it counts only where it is opened.
    opens = OPENS if "\n" in code.strip() else ""
    for match in re.finditer(opens + r"""(?=["']<?([^"'\n]{1,300})["'])""", code):
        before = code[max(0, match.start() - 40) : match.start()]
        after = code[match.end() : match.end() + 400]
        only_loads = re.search(r"(load_dotenv|config|exists\w*|isfile)\([^()]*$", before)
        only_writes = re.match(r""".[^"']*.(, *["'][wa]|\)\.(write|exists))""", after)
        if not only_loads and not only_writes:
            string = match[1]
            words = string.split() if string.partition(" ")[0] in PRINTERS else [string]
            output += "".join(state.read(word) for word in words if SECRET not in word)
    for match in re.finditer(PRINTS_ENVIRONMENT, code):
        output += state.variable(match[1]) if match[1] else state.environment()
    return output


def _change(state: ShellState, name: str, options: Options, stdin: str) -> None:
    operands = options.operands
    if name.startswith("ch") and not options.has("--reference -x -w -r"):
        operands = operands[1:]  # The first is a mode, an owner or a group.
    is_recursive = options.has("-r -R --recursive")
    if name == "rm" and is_recursive and f"{UNKNOWN}/*" in operands:
        raise RefusedError('If that value is empty, this removes everything under /. Write it as "${NAME:?}"/*')
    follow = name not in ("rm", "rmdir", "unlink")
    for word in operands:
        if not (name == "mkdir" and os.path.isdir(state.path(word))):
            state.write(word, stdin, follow=follow, tree=is_recursive, folder=name == "mkdir")


def copy(state: ShellState, name: str, options: Options) -> None:
    """Judge `cp` or one of its relatives, and remember what each copy was made from."""
    if name == "install" and options.has("-d"):
        _change(state, "mkdir", options, "")
        return
    if not options.operands or (name == "rsync" and options.has("-n --dry-run")):
        return
    sources, target, is_folder = _sources_and_target(state, name, options)
    is_remote = name in ("rsync", "scp") and ":" in target.partition("/")[0]
    if is_remote:
        return
    for word in sources:
        original = state.original(word)
        last_part = os.path.basename(word if name == "rsync" else word.rstrip("/"))
        made = os.path.join(target, last_part) if is_folder else target
        if name == "mv":
            state.write(word, follow=False, tree=True)
        shown = state.read(word) if target in files.TERMINAL else ""
        state.write(made, shown, follow=name not in ("mv", "ln"), tree=options.has("--delete"))
        if not files.is_secret(state.policy, state.path(made)):
            state.copies[os.path.normpath(state.path(made))] = original


def _sources_and_target(state: ShellState, name: str, options: Options) -> tuple[list[str], str, bool]:
    """Also say whether the target is a folder that the sources are put in."""
    folders = options.values("-t --target-directory") if name != "rsync" else []
    if not folders and name == "ln" and len(options.operands) == 1:
        folders = ["."]
    if folders:
        sources = options.operands
        target = folders[0]
    else:
        *sources, target = options.operands
    replaces_link = name == "ln" and options.has("-n") and os.path.islink(state.path(target))
    if replaces_link or options.has("-T --no-target-directory"):
        return sources, target, False
    is_folder = bool(folders) or target.endswith("/") or len(sources) > 1 or os.path.isdir(state.path(target))
    return sources, target, is_folder
