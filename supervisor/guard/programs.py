"""What well-known programs print and write. One that is not listed is taken to do neither."""

import os
import re

from supervisor.guard import files
from supervisor.guard.files import each
from supervisor.guard.shell_state import SECRET, UNKNOWN, Options, RefusedError, ShellState

PRINTERS = each(
    """cat tac nl head tail less more most bat batcat view vi vim nano od xxd hexdump hd strings base64 base32 sort uniq
    cut paste join comm column fold fmt pr rev expand unexpand tr diff sdiff colordiff shuf iconv zcat envsubst"""
)
GREPS = each("grep egrep fgrep zgrep rg ag ack")
# Those whose first operand is a script, with their options that take a value.
FILTERS = {"sed": "-e -f --expression --file", "jq": "-f --indent", "yq": "-o -p"}
FILTERS |= dict.fromkeys(("awk", "gawk", "mawk"), "-F -v -f -i")
# Those that change each of their operands.
CHANGERS = {"touch": "-d -r -t --date --reference", "truncate": "-s -r --size --reference", "mkdir": "-m --mode"}
CHANGERS |= dict.fromkeys(("rm", "rmdir", "unlink", "shred", "mkfifo", "tee", "sponge", "chmod", "chown", "chgrp"), "")
COPIERS = {"cp": "-t -S", "mv": "-t -S", "ln": "-t -S", "install": "-t -m -o -g", "scp": "-i -P -o -F"}
COPIERS["rsync"] = "-e -f --exclude --include --filter --exclude-from --files-from"
# Those that write where an option says.
OUTPUTS = {"curl": "-o --output --output-dir -D --dump-header -c --cookie-jar", "sort": "-o --output", "unzip": "-d"}
OUTPUTS |= {"wget": "-O --output-document -P --directory-prefix -o", "patch": "-d -o"}
OUTPUTS |= dict.fromkeys(("cc", "gcc", "g++", "clang"), "-o")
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


def run(scene: ShellState, name: str, args: list[str], stdin: str) -> str:
    """Judges what a program writes, and returns what it prints."""
    if name in OUTPUTS:
        others = " -H -d -X -u -A -w -F" if name == "curl" else ""
        options = Options(args, OUTPUTS[name] + others)
        targets = options.values(OUTPUTS[name])
        fetches = name == "wget" and not options.has("--spider")
        here = fetches or name == "patch" or (name == "curl" and options.has("-O --remote-name"))
        for target in targets or ["."] * (here and not options.has("--dry-run --version --help")):
            scene.write("" if target == "-" else target)
    if name in PRINTERS or name in FILTERS:
        output = _printer(scene, name, args, stdin)
        if SECRET in output and re.match(f"({NAMES_ONLY})( [^-]|$)", " ".join([name, *args])):
            return re.sub("=.*", "", output)
        return output
    if name in GREPS:
        return grep(scene, name, args, stdin)
    if name.rstrip("0123456789.") in INTERPRETERS:
        return _interpreter(scene, name.rstrip("0123456789."), args, stdin)
    if name in CHANGERS:
        _change(scene, name, Options(args, CHANGERS[name]), stdin)
        return stdin if name == "tee" else ""
    if name in COPIERS:
        copy(scene, name, Options(args, COPIERS[name] + " --target-directory"))
    elif name == "dd":
        given = {key: value for key, _, value in (arg.partition("=") for arg in args)}
        output = scene.read(given["if"]) if "if" in given else stdin
        scene.write(given.get("of", ""), output)
        return "" if "of" in given else output
    elif name == "tar" and args:
        options = Options(
            [args[0] if args[0].startswith("-") else "-" + args[0], *args[1:]], "-f --file -C --directory"
        )
        if options.has("-x --extract") and not options.has("-O --to-stdout"):
            scene.write((options.values("-C --directory") or ["."])[-1], folder=True)
        elif options.has("-c -r -u --create"):
            scene.write("".join(options.values("-f --file")[:1]).removeprefix("-"))
    elif name in ("apply_patch", "applypatch"):
        for path, deleted in files.patched("\n".join([*args, stdin])):
            scene.write(path, follow=not deleted)
    return UNKNOWN


def contents(scene: ShellState, operands: list[str], stdin: str) -> str:
    return "".join(stdin if word in ("-", "/dev/stdin") else scene.read(word) for word in operands or ["-"])


def _printer(scene: ShellState, name: str, args: list[str], stdin: str) -> str:
    valued = {"head": "-n -c", "tail": "-n -c", "cut": "-d -f -c -b", "sort": "-k -t -o", "diff": "-x --exclude"}
    options = Options(args, FILTERS.get(name) or valued.get(name, ""))
    operands = [] if name == "tr" else options.operands
    if name in ("jq", "yq"):  # `--arg NAME VALUE` and `yq eval` come before the filter too.
        operands = operands[2 * len(options.values("--arg --argjson")) + (operands[:1] in (["e"], ["eval"])) :]
    if name in FILTERS and not options.has("-e -f --expression --file" if name == "sed" else "-f"):
        operands = operands[1 if operands[:1] != [""] else 2 :]  # BSD's `sed -i ''`.
    if name in FILTERS and options.has("-i --in-place --inplace"):
        for word in operands:
            scene.write(word)
        return ""
    if (name == "diff" and options.has("-q --brief")) or (name == "sort" and options.has("-o")):
        return UNKNOWN
    output = contents(scene, operands, stdin)
    return output if name in ("cat", "head", "tail", "sort", "uniq") or SECRET in output else UNKNOWN


def grep(scene: ShellState, name: str, args: list[str], stdin: str) -> str:
    ripgrep = "grep" not in name or name == "git grep"
    valued = "-e -f -m -A -B -C -d --regexp --file --include --exclude --exclude-dir --max-count --context"
    options = Options(
        args, valued + " -g --glob --iglob -t -T -r -M --type --type-not --max-depth --sort --color" * (name == "rg")
    )
    if options.has(
        "-c -q -l --count --count-matches --quiet --silent --files --files-with-matches --files-without-match"
    ):
        return UNKNOWN
    patterns = options.values("-e --regexp")
    operands = options.operands
    if not options.has("-e --regexp -f --file"):
        patterns = operands[:1]
        operands = operands[1:]
    if options.has("-L") and name != "rg":
        return UNKNOWN
    globs = options.values("--include -g --glob --iglob") + [f"*.{kind}" for kind in options.values("-t --type")]
    if name == "git grep":
        globs = [word for word in operands if "*" in word and not word.startswith(":")]
        globs += ["!" + re.sub(r"^:(\(exclude\)|[!^])", "", word) for word in operands if word.startswith(":")]
        operands = [word for word in operands if "*" not in word and not word.startswith(":")]
    globs += ["!" + glob for glob in options.values("--exclude --exclude-dir")]
    recursive = ripgrep or options.has("-r -R --recursive --dereference-recursive") or "recurse" in options.values("-d")
    operands = operands or ["."] * (recursive and not (ripgrep and stdin))
    unrestricted = len(options.values("-u"))
    hidden = name == "git grep" or not ripgrep or unrestricted > 1 or options.has("--hidden -.")
    ignore = ripgrep and not unrestricted and not options.has("--no-ignore --no-ignore-vcs")
    # Plain words mean the same to every grep, so a file that lacks them is known to print nothing.
    sought = "|".join(patterns).replace("\\|", "|")
    plain = re.fullmatch(r"""[\w .:/=,@'"<>|-]+""", sought) and not options.has(
        "-v --invert-match -f --file --passthru"
    )
    for word in operands if recursive else []:
        top = scene.original(word)
        path = files.reached(scene.policy, top, globs, hidden=hidden, ignore=ignore, sought=sought * bool(plain))
        if path:
            leave = {"rg": "-g '!{}'", "git grep": "-- ':!{}'"}.get(name, "--exclude='{}'").format(
                os.path.basename(path)
            )
            return scene.leak(path, f"Search a narrower folder, or leave that file out with `{leave}`.")
    output = contents(scene, operands, stdin)
    if SECRET not in output:
        return UNKNOWN if operands else output
    pattern = "|".join(patterns)
    if options.has("-o") and re.fullmatch(r"\^(\[(\^=|[\w-]+)\]\\?[*+]?)+=?", pattern):
        return re.sub("=.*", "", output)
    if re.fullmatch(r"[\w^=|()]+", pattern.replace("\\|", "|")) and not options.has("-v --invert-match -A -B -C -z"):
        # `env | grep PATH`: plain words that are in no secret's name.
        words = re.findall(r"[\w=]+", pattern.lower()) or [""]
        lines = [line for line in output.lower().split("\n") if SECRET in line]
        if all(re.fullmatch(rf"\w+={SECRET}", line) and not any(word in line for word in words) for line in lines):
            return UNKNOWN
    return output


def _interpreter(scene: ShellState, name: str, args: list[str], stdin: str) -> str:
    options = Options(
        ["-p" if arg == "-pe" and name == "node" else arg for arg in args], INTERPRETERS[name] + " -m -M -I"
    )
    code = "\n".join(options.values(INTERPRETERS[name]))
    operands = options.operands
    if name in ("perl", "ruby") and options.has("-i"):
        for word in operands:
            scene.write(word)
        return ""
    if not code and (operands[:1] not in ([], ["-"]) or options.has("-m")):
        return contents(scene, operands[:1], stdin) if options.values("-m") == ["json.tool"] else UNKNOWN
    output = contents(scene, operands, stdin) if code else ""
    code = code or stdin
    # A longer script often holds such a name as mere data, so there it counts only where it is opened.
    opened = r"(?:open|Path|read\w{0,12}|_values)\(\s{0,9}" if "\n" in code.strip() else ""
    for found in re.finditer(opened + r"""(?=["']<?([^"'\n]{1,300})["'])""", code):
        before = code[max(0, found.start() - 40) : found.start()]
        after = code[found.end() : found.end() + 400]
        loads = re.search(r"(load_dotenv|config|exists\w*|isfile)\([^()]*$", before)
        if not loads and not re.match(r""".[^"']*.(, *["'][wa]|\)\.(write|exists))""", after):
            words = found[1].split() if found[1].partition(" ")[0] in PRINTERS else [found[1]]
            output += "".join(scene.read(word) for word in words if SECRET not in word)
    printed = (
        r"(?:print\w*|log|puts|dumps|stringify|^)[( ]{0,2}(?:dict\()?(?:os\.environ|os\.getenv|process\.env|\$?ENV)"
    )
    for found in re.finditer(printed + r"""(?:(?:\.get\(|[.\[({])["']?(\w+)|\)|$)""", code):
        output += scene.variable(found[1]) if found[1] else scene.environment()
    return SECRET if SECRET in output else UNKNOWN


def _change(scene: ShellState, name: str, options: Options, stdin: str) -> None:
    operands = options.operands
    if name.startswith("ch") and not options.has("--reference -x -w -r"):
        operands = operands[1:]
    if name == "rm" and options.has("-r -R --recursive") and f"{UNKNOWN}/*" in operands:
        raise RefusedError('If that value is empty, this removes everything under /. Write it as "${NAME:?}"/*')
    for word in operands:
        if not (name == "mkdir" and os.path.isdir(scene.path(word))):
            follow = name not in ("rm", "rmdir", "unlink")
            tree = options.has("-r -R --recursive")
            scene.write(word, stdin, follow=follow, tree=tree, folder=name == "mkdir")


def copy(scene: ShellState, name: str, options: Options) -> None:
    sources = options.operands
    folders = options.values("-t --target-directory") if name != "rsync" else []
    if name == "install" and options.has("-d"):
        return _change(scene, "mkdir", options, "")
    if name == "ln" and len(sources) == 1:
        folders = folders or ["."]
    if not sources or (name == "rsync" and options.has("-n --dry-run")):
        return None
    target, sources = (folders[0], sources) if folders else (sources[-1], sources[:-1])
    if name in ("rsync", "scp") and ":" in target.partition("/")[0]:
        return None
    into = bool(folders) or target.endswith("/") or len(sources) > 1 or os.path.isdir(scene.path(target))
    into = into and not options.has(
        "-T --no-target-directory" + " -n" * (name == "ln" and os.path.islink(scene.path(target)))
    )
    for word in sources:
        source = scene.original(word)
        last = os.path.basename(word if name == "rsync" else word.rstrip("/"))
        made = os.path.join(target, last) if into else target
        if name == "mv":
            scene.write(word, follow=False, tree=True)
        shown = scene.read(word) if target in files.TERMINAL else ""
        scene.write(made, shown, follow=name not in ("mv", "ln"), tree=options.has("--delete"))
        if not files.secret(scene.policy, scene.path(made)):
            scene.copies[os.path.normpath(scene.path(made))] = source
    return None
