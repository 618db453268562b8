"""The shell's own commands that print, change folder or set variables."""

import os

from supervisor.guard.shell_state import SECRET, UNKNOWN, Options, ShellState

VALUED = {"printf": "-v", "read": "-d -p -n -t -u"}


def run(state: ShellState, name: str, args: list[str], stdin: str) -> str | None:
    """Return what a built-in command prints, or None if it is not one."""
    options = Options(args, VALUED.get(name, ""), stop=True)
    operands = options.operands
    match name:
        case "echo":
            return " ".join(operands) + "\n"
        case "printf":
            return _printf(options)
        case "cd" | "pushd" | "popd":
            _change_folder(state, name, operands[0] if operands else "~")
        case "set" if args:
            _set_tracing(state, options, args)
        case "printenv" | "set" | "export" | "declare" | "typeset" | "local" | "readonly":
            return _show_or_set_variables(state, name, options)
        case "read" | "mapfile" | "readarray":
            _read(state, operands, stdin)
        case "unset":
            state.variables |= dict.fromkeys(operands, "")
        case "pwd":
            return state.cwd
        case "realpath" | "readlink":
            return "\n".join(operands) or UNKNOWN
        case "ls":
            return _list_files(state, operands)
        case _:
            return None
    return ""


def _list_files(state: ShellState, operands: list[str]) -> str:
    """Return what `ls` is known to print: the operands that are not folders."""
    return "\n".join(word for word in operands if not os.path.isdir(state.path(word))) or UNKNOWN


def _set_tracing(state: ShellState, options: Options, args: list[str]) -> None:
    state.tracing = (state.tracing or options.has("-x") or "xtrace" in args) and "+x" not in args


def _printf(options: Options) -> str:
    if options.has("-v"):
        return ""
    operands = options.operands
    if operands and "%" in operands[0]:
        return "\n".join(operands[1:]) + "\n"
    return "\n".join(word.replace("\\n", "\n") for word in operands) + "\n"


def _change_folder(state: ShellState, name: str, target: str) -> None:
    if name == "popd" and state.pushed:
        target = state.pushed.pop()
    elif name == "popd" or target == "-":
        target = state.variable("OLDPWD")
    if name == "pushd":
        state.pushed.append(state.cwd)
    state.variables["OLDPWD"] = state.cwd
    state.cwd = os.path.normpath(state.path(target))


def _show_or_set_variables(state: ShellState, name: str, options: Options) -> str:
    if not options.operands:
        if options.has("-f -F") or name == "local":
            return ""
        return state.environment() or UNKNOWN
    if name == "printenv" or options.has("-p"):
        return "\n".join(state.variable(word) for word in options.operands)
    state.assign(options.operands)
    return ""


def _read(state: ShellState, names: list[str], stdin: str) -> None:
    value = UNKNOWN
    if SECRET in stdin:
        value = SECRET
    elif len(names) == 1:
        value = stdin.partition("\n")[0] or UNKNOWN
    state.variables |= dict.fromkeys(names or ["REPLY"], value)
    if len(names) > 1 and f"={SECRET}" in stdin and state.variables.get("IFS") == "=":
        state.variables[names[0]] = UNKNOWN  # It gets the name from NAME=VALUE, which is no secret.
