"""Commands that would make the user's own programs or packages come from a seat's worktree."""

import os

from supervisor.guard import files
from supervisor.guard.shell_state import UNKNOWN, Options, RefusedError, ShellState

NODE_TOOLS = ("npm", "pnpm", "yarn", "bun")
PIP_VALUED = "-r -c -i -f -t --requirement --constraint --index-url --find-links --target --prefix --python -p"
REASON = (
    "This would install your worktree for the whole machine, in place of what the user has. "
    "Run it from the worktree, or install it into the worktree's own environment or into $RIG_SCRATCH."
)


def judge(scene: ShellState, program: str, args: list[str]) -> None:
    name = os.path.basename(program).rstrip("0123456789.")
    if name == "python" and args[:2] == ["-m", "pip"]:
        name = "pip"
        args = args[2:]
    if name in NODE_TOOLS:
        refused = _node_installs_globally(name, Options(args, "--prefix"))
    elif name == "pip" or (name == "uv" and args[:1] == ["pip"]):
        refused = _pip_installs_outside(scene, program, Options(args, PIP_VALUED))
    elif name == "pipx" or (name == "uv" and args[:1] == ["tool"]):
        operands = Options(args, "--python -p --with").operands
        refused = "install" in operands[:2] and _has_folder(operands)
    elif name == "cargo" and args[:1] == ["install"]:
        options = Options(args, "--path --root")
        refused = options.has("--path") and not options.has("--root")
    elif name == "go" and args[:1] == ["install"]:
        operands = Options(args[1:]).operands
        refused = (not operands or _has_folder(operands)) and "GOBIN" not in scene.variables
    else:
        refused = False
    if refused:
        raise RefusedError(REASON)


def _has_folder(words: list[str]) -> bool:
    return any(word.startswith((".", "/", "file:", "link:")) for word in words)


def _node_installs_globally(name: str, options: Options) -> bool:
    if not options.operands or options.has("--prefix --dry-run --help"):
        return False
    action, *packages = options.operands
    if action in ("link", "ln"):
        return not packages or (name == "npm" and _has_folder(packages))
    if action == "global":
        return _has_folder(packages)
    installs = action in ("install", "i", "add") and options.has("-g --global")
    return installs and (not packages or _has_folder(packages))


def _pip_installs_outside(scene: ShellState, program: str, options: Options) -> bool:
    """A plain `pip` is the worktree's own."""
    if "install" not in options.operands[:2] or options.has("-t --target --prefix --dry-run"):
        return False
    if not _has_folder(options.operands):
        return False
    # By its folder, since an environment's python is a link to the system's.
    named = [word for word in (program, *options.values("--python -p")) if "/" in word and UNKNOWN not in word]
    folders = [os.path.dirname(scene.path(word)) for word in named if os.path.basename(word) != "uv"]
    return options.has("--user --system") or any(files.unwritable(scene.policy, folder) for folder in folders)
