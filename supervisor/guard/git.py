"""What a git command prints and changes, and whether it would move a trunk."""

import os

from supervisor.guard import programs
from supervisor.guard.files import each, resolve
from supervisor.guard.patterns import above, inside, like
from supervisor.guard.shell_state import SECRET, UNKNOWN, Options, RefusedError, ShellState

MUTATING = each(
    """add am apply bisect checkout cherry-pick clean commit gc merge mv prune pull push rebase reset restore revert rm
    switch update-index update-ref read-tree sparse-checkout filter-branch"""
)
UNDO = ["restore", "--staged", "--worktree", "."]
SUMMARIES = "--stat --numstat --shortstat --name-only --name-status --quiet --no-patch -s"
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


def run(scene: ShellState, args: list[str]) -> str:
    front = Options(args, "-C -c --git-dir --work-tree --namespace", stop=True)
    if not front.operands:
        return UNKNOWN
    verb, *args = front.operands
    options = Options(args, VALUED.get(verb, ""))
    cwd = scene.cwd
    if options.has("--help") or args == ["-h"]:
        return UNKNOWN
    try:
        for folder in front.values("-C") + (front.values("--work-tree") or front.values("--git-dir")):
            scene.cwd = scene.path(folder)
        if verb == "push" or _ours(scene):
            _keep_refs(scene, verb, options, args)
        if not options.has(
            "--dry-run" + {"apply": " --check --stat"}.get(verb, " -n" * (verb in ("clean", "add", "rm")))
        ):
            _keep_files(scene, verb, options, args)
        return programs.grep(scene, "git grep", args, "") if verb == "grep" else _printed(scene, verb, options)
    finally:
        scene.cwd = cwd


def _ours(scene: ShellState) -> bool:
    """A scratch repository has branches and a stash of its own."""
    folder = resolve(scene.cwd)
    policy = scene.policy
    if not folder.startswith("/"):
        return not scene.variables.get("git init")
    return any(root and inside(folder, root) for root in (policy.worktree, policy.repo)) or os.path.isfile(
        above(folder)[-1] + "/.git"
    )


def _moved(verb: str, options: Options, args: list[str]) -> list[str]:
    """The branches that a command would move, push, delete or check out."""
    operands = options.operands
    created = options.values("-b -B -c -C --create --force-create --orphan")
    if verb == "push":
        everything = options.has("--all --mirror --branches") or ":" in operands or "+:" in operands
        return ["*"] if everything else [spec.rpartition(":")[2] for spec in operands[not options.has("--repo") :]]
    if verb in ("fetch", "pull"):
        return [spec.partition(":")[2] for spec in operands[1:]]
    if verb == "branch":
        if options.has("-d -D --delete -m -M --move"):
            return [] if options.has("-r --remotes") else operands
        return operands[-1:] if options.has("-c -C --copy") else operands[:1] * options.has("-f --force")
    if verb in ("checkout", "switch"):
        if created or options.has("--detach -d -p --patch") or len(operands) > 1 or args[:1] == ["--"]:
            return created
        return [name.partition("/")[2] for name in operands] if options.has("-t --track") else operands
    if verb == "worktree" and operands[:1] == ["add"] and not options.has("--detach -d"):
        return created or operands[2:3] or [os.path.basename(path) for path in operands[1:2]]
    if verb == "symbolic-ref":
        return operands if len(operands) > 1 else []
    return {"update-ref": operands[:1], "rebase": operands[1:2]}.get(verb, [])


def _keep_refs(scene: ShellState, verb: str, options: Options, args: list[str]) -> None:
    if verb == "stash" and args[:1] not in (["list"], ["show"]):
        raise RefusedError(
            "Every worktree shares one stash, so another seat could take or drop your changes. "
            "Commit them on your own branch instead."
        )
    for ref in _moved(verb, options, args):
        for trunk in scene.policy.trunks:
            if any(like(prefix + trunk, ref.removeprefix("+")) for prefix in ("", "heads/", "refs/heads/")):
                raise RefusedError(
                    f"This would move, push or check out {trunk}, which only rig changes. "
                    "Commit on your own branch and hand the work in with `rig done`."
                )
    if verb == "push" and _ours(scene) and not options.has("--dry-run -n"):
        raise RefusedError(
            "Only rig pushes, once it has looked through the commits. Hand the work in with `rig done`; "
            "if the user must push something, say what and why with: rig ask"
        )


def _keep_files(scene: ShellState, verb: str, options: Options, args: list[str]) -> None:
    operands = options.operands
    paths = []
    branching = verb == "branch" and options.has("-d -D --delete -m -M --move -f --force")
    stashing = verb == "stash" and operands[:1] not in (["list"], ["show"])
    # A reviewer may not write, but the tests that it runs may, and it cannot approve until that is undone.
    undoing = [verb, *args] == UNDO and resolve(scene.cwd) == scene.policy.worktree
    if (verb in MUTATING and not undoing and not (verb == "bisect" and operands == ["log"])) or branching or stashing:
        scene.write(".")
    if verb in ("init", "clone"):
        scene.variables["git init"] = "yes"
        scene.write((operands[verb == "clone" :] or ["."])[0], folder=True)
    elif verb == "worktree" and operands[:1] in (["add"], ["remove"], ["move"]):
        for path in operands[1 : 3 if operands[0] == "move" else 2]:
            scene.write(path, folder=True, tree=operands[0] != "add")
    elif verb == "config" and operands[:1] != ["get"] and not options.has("--get --get-all --get-regexp"):
        if len(operands) > 1 or options.has("--unset"):
            if _ours(scene) and not options.has("--global -f --file --worktree"):
                raise RefusedError(
                    "The user's checkout shares these settings. Give one to a command: git -c NAME=VALUE"
                )
            scene.write("~/.gitconfig" if options.has("--global") else (options.values("-f --file") or ["."])[0])
    elif verb == "mv":
        programs.copy(scene, "mv", options)
    elif verb == "rm":
        paths = operands
    elif verb == "checkout" and operands and operands[0] != "HEAD" and not options.has("-b -B"):
        cut = args.index("--") if "--" in args else None
        revision = Options(args[:cut]).operands if cut is not None else not os.path.lexists(scene.path(operands[0]))
        paths = operands[1:] if revision else []
    elif verb == "restore" and options.values("-s --source") not in ([], ["HEAD"]):
        paths = operands
    for path in paths:
        scene.write(path, follow=False)
    for path in options.values("--output"):
        scene.write(path)


def _printed(scene: ShellState, verb: str, options: Options) -> str:
    if verb == "rev-parse" and options.has("--show-toplevel") and inside(scene.cwd, scene.policy.worktree):
        return scene.policy.worktree
    patches = options.has("-p -u --patch -U -L")
    if verb in ("show", "diff") and options.has(SUMMARIES) and not patches:
        words = [word for word in options.operands if ":" in word]
    elif verb == "cat-file":
        words = [] if options.has("-e -t -s") else options.operands
    else:
        words = options.operands + options.values("-L") if patches and verb == "log" else []
        words = options.operands if verb in ("show", "diff", "blame", "annotate") else words
    paths = [word.rpartition(":")[2] for word in words if not word.startswith((":!", ":^", ":(exclude"))]
    return SECRET if any(SECRET in scene.read(path) for path in paths) else UNKNOWN
