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


def judge(state: ShellState, program: str, args: list[str]) -> None:
    """Refuse a command that installs the worktree for the whole machine."""
    if _installs_for_machine(state, program, args):
        raise RefusedError(REASON)


def _installs_for_machine(state: ShellState, program: str, args: list[str]) -> bool:
    name = os.path.basename(program).rstrip("0123456789.")
    if name in NODE_TOOLS:
        return _node_installs_globally(name, Options(args, "--prefix"))
    match [name, *args]:
        case ["python", "-m", "pip", *pip_args]:
            return _pip_installs_outside(state, program, Options(pip_args, PIP_VALUED))
        case ["pip", *_] | ["uv", "pip", *_]:
            return _pip_installs_outside(state, program, Options(args, PIP_VALUED))
        case ["pipx", *_] | ["uv", "tool", *_]:
            operands = Options(args, "--python -p --with").operands
            return "install" in operands[:2] and _has_folder(operands)
        case ["cargo", "install", *_]:
            options = Options(args, "--path --root")
            return options.has("--path") and not options.has("--root")
        case ["go", "install", *go_args]:
            operands = Options(go_args).operands
            return (not operands or _has_folder(operands)) and "GOBIN" not in state.variables
    return False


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


def _pip_installs_outside(state: ShellState, program: str, options: Options) -> bool:
    """Say whether pip would install a folder outside the seat's own. A plain `pip` is the worktree's."""
    if "install" not in options.operands[:2] or options.has("-t --target --prefix --dry-run"):
        return False
    if not _has_folder(options.operands):
        return False
    # By its folder, since an environment's python is a link to the system's.
    named = [word for word in (program, *options.values("--python -p")) if "/" in word and UNKNOWN not in word]
    folders = [os.path.dirname(state.path(word)) for word in named if os.path.basename(word) != "uv"]
    return options.has("--user --system") or any(files.unwritable(state.policy, folder) for folder in folders)
