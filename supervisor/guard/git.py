"""What a git command prints and changes, and whether it would move a trunk."""

import os

from supervisor.guard import programs, searches
from supervisor.guard.files import each, resolve
from supervisor.guard.patterns import inside, like, up_to_repository
from supervisor.guard.shell_state import SECRET, UNKNOWN, Options, RefusedError, ShellState

MUTATING = each(
    """add am apply bisect checkout cherry-pick clean commit gc merge mv prune pull push rebase reset restore revert rm
    switch update-index update-ref read-tree sparse-checkout filter-branch"""
)
UNDO = ["restore", "--staged", "--worktree", "."]
SUMMARIES = "--stat --numstat --shortstat --name-only --name-status --quiet --no-patch -s"
# Each command's options that take a value.
VALUED = {
    "checkout": "-b -B --orphan",
    "switch": "-c -C --create --force-create --orphan",
    "worktree": "-b -B --reason",
    "push": "-o --push-option --repo",
    "rebase": "--onto -x --exec -s -X",
    "restore": "-s --source",
    "update-ref": "-m",
    "clone": "-b --branch --depth -o -c --reference --filter",
    "init": "-b --initial-branch",
    "config": "-f --file",
    "log": "-S -G -L -n --grep",
    "diff": "-S -G",
    "commit": "-m --message",
}
DRY_RUNS = {"apply": "--check --stat", "clean": "-n", "add": "-n", "rm": "-n"}  # Beside --dry-run.
LOOKS_AT_STASH = (["list"], ["show"])


def run(state: ShellState, args: list[str]) -> str:
    """Judge a git command, and return what it prints."""
    git_options = Options(args, "-C -c --git-dir --work-tree --namespace", stop=True)
    if not git_options.operands:
        return UNKNOWN
    verb, *args = git_options.operands
    options = Options(args, VALUED.get(verb, ""))
    if options.has("--help") or args == ["-h"]:
        return UNKNOWN
    cwd = state.cwd
    try:
        for folder in git_options.values("-C") + (git_options.values("--work-tree") or git_options.values("--git-dir")):
            state.cwd = state.path(folder)
        if verb == "push" or _is_teams_repository(state):
            _judge_refs(state, verb, options, args)
        if not options.has(f"--dry-run {DRY_RUNS.get(verb, '')}"):
            _judge_files(state, verb, options, args)
        if verb == "grep":
            return searches.grep(state, "git grep", args, "")
        return _printed(state, verb, options)
    finally:
        state.cwd = cwd


def _is_teams_repository(state: ShellState) -> bool:
    """It is not so in a scratch repository, which has branches and a stash of its own."""
    folder = resolve(state.cwd)
    if not folder.startswith("/"):
        return not state.variables.get("git init")
    if any(root and inside(folder, root) for root in (state.policy.worktree, state.policy.repo)):
        return True
    return os.path.isfile(up_to_repository(folder)[-1] + "/.git")  # Another worktree.


def _judge_refs(state: ShellState, verb: str, options: Options, args: list[str]) -> None:
    if verb == "stash" and args[:1] not in LOOKS_AT_STASH:
        raise RefusedError(
            "Every worktree shares one stash, so another seat could take or drop your changes. "
            "Commit them on your own branch instead."
        )
    for ref in _branches_moved(verb, options, args):
        for trunk in state.policy.trunks:
            if any(like(prefix + trunk, ref.removeprefix("+")) for prefix in ("", "heads/", "refs/heads/")):
                raise RefusedError(
                    f"This would move, push or check out {trunk}, which only rig changes. "
                    "Commit on your own branch and submit the work with `rig done`."
                )
    if verb == "push" and _is_teams_repository(state) and not options.has("--dry-run -n"):
        raise RefusedError(
            "Only rig pushes, once it has looked through the commits. Submit the work with `rig done`. "
            "If the user must push something, say what and why with: rig ask"
        )


def _branches_moved(verb: str, options: Options, args: list[str]) -> list[str]:
    """List the branches that a command would move, push, delete or check out."""
    operands = options.operands
    created = options.values("-b -B -c -C --create --force-create --orphan")
    match verb:
        case "push":
            return _moved_by_push(options)
        case "fetch" | "pull":
            return [refspec.partition(":")[2] for refspec in operands[1:]]
        case "branch":
            return _moved_by_branch(options)
        case "checkout" | "switch":
            return created or _checked_out(options, args)
        case "worktree" if operands[:1] == ["add"] and not options.has("--detach -d"):
            return created or operands[2:3] or [os.path.basename(path) for path in operands[1:2]]
        case "symbolic-ref" if len(operands) > 1:
            return operands
        case "update-ref":
            return operands[:1]
        case "rebase":
            return operands[1:2]
    return []


def _moved_by_push(options: Options) -> list[str]:
    operands = options.operands
    if options.has("--all --mirror --branches") or ":" in operands or "+:" in operands:
        return ["*"]
    refspecs = operands if options.has("--repo") else operands[1:]
    return [refspec.rpartition(":")[2] for refspec in refspecs]


def _moved_by_branch(options: Options) -> list[str]:
    if options.has("-d -D --delete -m -M --move"):
        return [] if options.has("-r --remotes") else options.operands
    if options.has("-c -C --copy"):
        return options.operands[-1:]
    return options.operands[:1] if options.has("-f --force") else []


def _checked_out(options: Options, args: list[str]) -> list[str]:
    if options.has("--detach -d -p --patch") or len(options.operands) > 1 or args[:1] == ["--"]:
        return []
    if options.has("-t --track"):
        return [name.partition("/")[2] for name in options.operands]
    return options.operands


def _judge_files(state: ShellState, verb: str, options: Options, args: list[str]) -> None:
    operands = options.operands
    if verb in ("checkout", "switch") and state.policy.finalists and resolve(state.cwd) == state.policy.worktree:
        _judge_trying_an_attempt(state, args)
    elif _changes_checkout(state, verb, options, args):
        state.write(".")
    if verb in ("init", "clone"):
        state.variables["git init"] = "yes"
        folders = operands[1:] if verb == "clone" else operands
        state.write(folders[0] if folders else ".", folder=True)
    elif verb == "worktree":
        _judge_worktree(state, operands)
    elif verb == "config":
        _judge_config(state, options)
    elif verb == "mv":
        programs.copy(state, "mv", options)
    for path in _paths_replaced(state, verb, options, args):
        state.write(path, follow=False)
    for path in options.values("--output"):
        state.write(path)


def _changes_checkout(state: ShellState, verb: str, options: Options, args: list[str]) -> bool:
    if verb == "branch":
        return options.has("-d -D --delete -m -M --move -f --force")
    if verb == "stash":
        return options.operands[:1] not in LOOKS_AT_STASH
    if verb == "bisect":
        return options.operands != ["log"]
    # A reviewer may not write, but the tests that it runs may, and it cannot approve until that is undone.
    if [verb, *args] == UNDO and resolve(state.cwd) == state.policy.worktree:
        return False
    return verb in MUTATING


def _judge_trying_an_attempt(state: ShellState, args: list[str]) -> None:
    """Let the reviewer of a race move its own HEAD, and nothing else.

    Detached, any commit will do, even one that only the shell can tell: git then takes no branch and no path.
    """
    names = [word for word in args if word not in ("--detach", "-d", "--quiet", "-q")]
    if len(names) == 1 and not names[0].startswith("-"):
        is_finalist = len(names[0]) >= 7 and any(commit.startswith(names[0]) for commit in state.policy.finalists)
        if is_finalist or Options(args).has("--detach -d"):
            return
    raise RefusedError(
        "You may only read this worktree. To try an attempt, name its commit from your brief: "
        "git checkout --detach COMMIT"
    )


def _judge_worktree(state: ShellState, operands: list[str]) -> None:
    if operands[:1] in (["add"], ["remove"], ["move"]):
        action = operands[0]
        for path in operands[1:3] if action == "move" else operands[1:2]:
            state.write(path, folder=True, tree=action != "add")


def _judge_config(state: ShellState, options: Options) -> None:
    if options.operands[:1] == ["get"] or options.has("--get --get-all --get-regexp"):
        return
    if len(options.operands) < 2 and not options.has("--unset"):
        return
    if _is_teams_repository(state) and not options.has("--global -f --file --worktree"):
        raise RefusedError("The user's checkout shares these settings. Give one to a command: git -c NAME=VALUE")
    if options.has("--global"):
        state.write("~/.gitconfig")
    else:
        named_files = options.values("-f --file")
        state.write(named_files[0] if named_files else ".")


def _paths_replaced(state: ShellState, verb: str, options: Options, args: list[str]) -> list[str]:
    """List the files that a command deletes, or takes from another commit."""
    operands = options.operands
    if verb == "rm" or (verb == "restore" and options.values("-s --source") not in ([], ["HEAD"])):
        return operands
    if verb != "checkout" or not operands or operands[0] == "HEAD" or options.has("-b -B"):
        return []
    if "--" in args:
        names_commit = bool(Options(args[: args.index("--")]).operands)
    else:
        names_commit = not os.path.lexists(state.path(operands[0]))
    return operands[1:] if names_commit else []


def _printed(state: ShellState, verb: str, options: Options) -> str:
    if verb == "rev-parse" and options.has("--show-toplevel") and inside(state.cwd, state.policy.worktree):
        return state.policy.worktree
    for word in _contents_shown(verb, options):
        is_exclusion = word.startswith((":!", ":^", ":(exclude"))
        if not is_exclusion and SECRET in state.read(word.rpartition(":")[2]):
            return SECRET
    return UNKNOWN


def _contents_shown(verb: str, options: Options) -> list[str]:
    """List the arguments that may name a file whose contents are printed."""
    shows_patches = options.has("-p -u --patch -U -L")
    if verb in ("show", "diff") and options.has(SUMMARIES) and not shows_patches:
        return [word for word in options.operands if ":" in word]
    if verb in ("show", "diff", "blame", "annotate") or (verb == "cat-file" and not options.has("-e -t -s")):
        return options.operands
    if verb == "log" and shows_patches:
        return options.operands + options.values("-L")
    return []
