"""What `sandbox: true` lets agents' code see: the system read-only, its own files, and for a seat its CLI's login."""

import json
import os
import re
import shutil
import sys
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from supervisor.context import Context
from supervisor.host import files, secrets
from supervisor.host.git import enclosure, locate, salvage
from supervisor.host.git.repository import Git
from supervisor.host.git.worktree import Worktree
from supervisor.host.sandbox import mounts, seatbelt, walls
from supervisor.host.sandbox.mounts import Mount, readable, writable
from supervisor.host.sandbox.walls import Wall
from supervisor.model.errors import RigError
from supervisor.model.rigs import Rig
from supervisor.model.seats import Seat
from supervisor.runtimes import opencode_logins
from supervisor.runtimes.launching import Command, LaunchContext, SandboxNeeds
from supervisor.seats import guard_policy, logins

HIDDEN_ON_LINUX = ("/home", "/root", "/tmp", "/var/tmp", "/run", "/mnt", "/media")
HIDDEN_ON_MACOS = ("/Users", "/Volumes", "/var/root", "/var/tmp")
HIDDEN = HIDDEN_ON_LINUX if walls.CAN_MOUNT else HIDDEN_ON_MACOS
CREDENTIAL = r"(?i)TOKEN|SECRET|PASSW|CREDENTIAL|(^|_)(API)?KEYS?($|_)|AUTH_SOCK|_PAT$|_DSN$"
PACKAGE = Path(__file__).parents[1]
# Under the user's home: where the programs are that a version manager's stand-ins on the PATH run.
TOOLCHAINS = (
    *(".rustup", ".pyenv", ".rbenv", ".nodenv", ".asdf", ".tool-versions", ".volta", ".sdkman/candidates"),
    *(".local/share/mise", ".config/git/ignore"),
)
# Of the user's own settings for git, which can hold a token: those that decide what a checkout or a commit is.
GIT_SETTINGS = r"user\.(name|email)|core\.(autocrlf|eol|safecrlf|excludesfile)|(filter|merge|protocol|safe|init)\..*"
PLAIN_VARIABLES = r"HOME|LANG|LC_\w+|TZ|(CLAUDE_CONFIG|PI_CODING_AGENT)_DIR|CODEX_HOME"
AUTHORITIES = r"SSL_CERT_FILE|PIP_CERT|\w+_(CA_BUNDLE|CA_CERTS|CA_CERTIFICATE|CAINFO)"  # A company's proxy needs one.
EMPTY_SETTINGS = {"settings.json": "{}", "config.toml": ""}


def covers(context: Context, rig: Rig) -> bool:
    """Say whether the rig's rows may hold code from a sandbox, which rig must then not run outside one."""
    return rig.rules.sandbox or bool(_sandboxed(context, rig))


def without_credentials(env: Mapping[str, str], own: Collection[str], kept: str = "") -> dict[str, str]:
    """Leave out the variables that seem to hold credentials.

    Those in `own`, which the team file gives, stay. So do those that match `kept`, which the seat's CLI needs.
    """
    return {
        name: value
        for name, value in env.items()
        if name in own or re.fullmatch(kept, name) or not _is_credential(name, value)
    }


def _is_credential(name: str, value: str) -> bool:
    if name.lower().endswith("_proxy"):
        return False
    has_password_in_url = re.search(r"://[^/@\s]+:[^/@\s]+@", value)
    return bool(re.search(CREDENTIAL, name) or has_password_in_url)


def _hidden(context: Context, rig: Rig, env: Mapping[str, str]) -> list[Path]:
    """List the folders that a sandbox sees as empty."""
    hidden = [*map(Path, HIDDEN), Path(env.get("HOME", "/root")), context.home.root, Path(rig.repo)]
    hidden.append(Path(context.tmux.socket).parent)
    if walls.CAN_MOUNT:
        hidden += [Path(env[name]) for name in ("TMPDIR", "XDG_RUNTIME_DIR") if env.get(name)]
    hidden = [path.resolve() for path in hidden if path.resolve() != Path("/")]
    return hidden + [path for path in map(Path, rig.rules.hidden_paths) if not any(map(path.is_relative_to, hidden))]


def _shown(needed: Iterable[Path], hidden: Collection[Path]) -> list[Mount]:
    """Mount the needed paths that lie in hidden folders, but never one that would bring all of a hidden one back."""
    paths = list(needed)
    paths += [path.resolve() for path in paths]
    safe = [path for path in paths if not any(folder.is_relative_to(path.resolve()) for folder in hidden)]
    shown = dict.fromkeys(path for path in safe if any(map(path.is_relative_to, hidden)))
    # One inside another is there already, and mounting it again would fail if the way to it has a link.
    return readable(*(path for path in shown if not any(parent in shown for parent in path.parents)))


def base_wall(context: Context, rig: Rig, env: Mapping[str, str], keeps: Path, temporary: Path) -> Wall:
    """Make what every sandbox begins as. `keeps` is a folder of rig's for its home, and `temporary` is its /tmp."""
    users_home = Path(env.get("HOME", "/root"))
    hidden = _hidden(context, rig, env)
    needed = _needed_paths(rig, env, users_home)
    stand_ins = context.home.rig(rig.name) / "stand-ins"
    for folder in (keeps / "home", temporary, stand_ins):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    files.write(keeps / "gitconfig", _git_settings(Git(rig.repo)), durable=False)

    all_mounts = [Mount(path) for path in hidden]
    all_mounts += _shown(needed, hidden)
    all_mounts += readable(keeps / "gitconfig", stand_ins)
    if users_home != Path("/"):
        all_mounts.append(Mount(users_home, keeps / "home", True))
    if walls.CAN_MOUNT:
        all_mounts.append(Mount(Path("/tmp"), temporary, True))  # Setup's services have their sockets here.
    else:
        all_mounts += writable(*seatbelt.SHARED_TEMPORARY)  # Apple's programs take no notice of TMPDIR.

    variables = {name: value for name, value in env.items() if re.fullmatch(PLAIN_VARIABLES, name)}
    variables |= {"PATH": env["PATH"], "GIT_CONFIG_SYSTEM": str(keeps / "gitconfig")}
    return Wall(walls.program(env), tuple(all_mounts), variables)


def _needed_paths(rig: Rig, env: Mapping[str, str], users_home: Path) -> list[Path]:
    """List what every sandbox must be able to read: rig's code, toolchains, the user's scripts and certificates."""
    paths = [path for path in mounts.programs(("node", "git"), env) if not path.is_relative_to(rig.repo)]
    paths += [PACKAGE, Path(sys.prefix), Path(sys.base_prefix), Path("/etc/resolv.conf").resolve()]
    paths += [users_home / name for name in TOOLCHAINS]
    paths += _scripts(rig, users_home)
    paths += [Path(value) for name, value in env.items() if re.fullmatch(AUTHORITIES, name) and os.path.isfile(value)]
    python = shutil.which("python3", path=env["PATH"])
    if python:  # The one that a worktree's own is made from.
        paths.append(Path(python).resolve().parents[1])
    return paths


def _scripts(rig: Rig, user: Path) -> list[Path]:
    """Find the user's own programs that the team file has a check or setup run."""
    rules = rig.rules
    settings = {"check": rules.check, "setup": rules.setup, "teardown": rules.teardown}
    commands = [command or "" for name, command in settings.items() if name not in rules.detected]
    words = re.findall(r"""(?<![^\s;&|("'])(~?)/([^\s;&|()"']+)""", "\n".join(commands))
    paths = [Path(user if tilde else "/", rest) for tilde, rest in words]
    return [path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)]


def _git_settings(git: Git) -> str:
    """Return a gitconfig with only those of the user's settings that are safe to show."""
    lines = []
    for entry in (git.maybe("config", "-z", "--get-regexp", f"^({GIT_SETTINGS})$") or "").split("\0"):
        key, has_value, value = entry.partition("\n")
        section, _, rest = key.partition(".")
        subsection, _, name = rest.rpartition(".")
        if key:
            heading = f"{section} {json.dumps(subsection, ensure_ascii=False)}" if subsection else section
            lines.append(f"[{heading}]\n{name} = {json.dumps(value if has_value else 'true', ensure_ascii=False)}\n")
    return "".join(lines)


def users_git(rig: Rig) -> list[Mount]:
    """Return read-only mounts of the user's git data."""
    common = locate.common_folder(Path(rig.repo))
    return readable(common, *enclosure.lenders(common))


def _granted_folders(context: Context, seat: Seat) -> list[Path]:
    """List a seat's `write_roots` and the folders that it was granted.

    One inside the worktree is left out, since by now it could be a link to anywhere.
    """
    outer = tuple(root for root in seat.spec.write_roots if root.startswith(("/", "~")) or ".." in Path(root).parts)
    _, *roots = guard_policy.roots(
        context, seat._replace(spec=seat.spec._replace(write_roots=outer)), context.env(seat.rig, seat.name)
    )
    return [root for root in roots if not root.is_relative_to(seat.worktree)]


def _sandboxed(context: Context, rig: Rig) -> list[Seat]:
    return [seat for seat in context.store.seats.all(rig.name) if seat.spec.sandbox]


def common_folders(context: Context, rig: Rig) -> list[Path]:
    """List the folders that every sandboxed seat may write in.

    The check may write in only these, since any of those seats may have written its code.
    """
    per_seat = [set(_granted_folders(context, seat)) for seat in _sandboxed(context, rig)]
    return sorted(set.intersection(*per_seat)) if per_seat else []


def common_credentials(context: Context, rig: Rig) -> dict[str, str]:
    """Return the secrets that every sandboxed seat has. The check has only these."""
    per_seat = [set(seat.spec.secrets) for seat in _sandboxed(context, rig)]
    return secrets.granted(context.home.secrets, {}, sorted(set.intersection(*per_seat))) if per_seat else {}


def of_worktree(context: Context, rig: Rig, seat: Seat) -> Wall:
    """Make the sandbox that a worktree's commands run in, apart from git's data."""
    name = f"{seat.local_name}@{rig.name}"
    worktree = Path(seat.worktree)
    folder = context.home.seat(name)
    scratch = context.home.scratch(name)
    private = scratch / f".{worktree.name}"
    if private.is_symlink():
        private.unlink()
    private.mkdir(parents=True, exist_ok=True)
    wall = base_wall(context, rig, context.env(rig.name, seat.name), folder, folder / "tmp")
    # rig writes in `private` too, so it is mounted by itself, which keeps it from being replaced.
    return wall.plus(
        *writable(worktree, scratch, private, *_granted_folders(context, seat)), *readable(worktree / ".git")
    )


def apply_setting(context: Context, rig: Rig, seat: Seat, tree: Worktree) -> None:
    """Enclose a worktree in which nothing is running, or open it again, as the seat's settings say."""
    if seat.spec.sandbox:
        tree.enclose(of_worktree(context, rig, seat))
        return
    for ref in salvage.leave_sandbox(tree):
        context.store.log("work.salvaged", seat, ref=ref, reason="its sandbox was switched off")


def enclose(
    context: Context, seat: Seat, plan: LaunchContext, command: Command, footprint: SandboxNeeds, program: str
) -> Command:
    """Put a seat's CLI in its worktree's sandbox."""
    rig = context.rig(seat.rig)
    wall = Worktree(rig.repo, seat.worktree, "").wall
    if not wall:
        raise RigError(f"{seat.worktree} has no sandbox yet")
    env = context.env(rig.name, seat.name)
    users_home = Path(plan.env.get("HOME", "/root"))
    needed = [*mounts.programs([program or command.words[0]], env), *_paths_of_servers(seat, plan)]
    private = _make_private_folders(plan, footprint, users_home)
    logins.begin(plan.folder, {path: private[path.parent] / path.name for path in footprint.copied})

    wall = wall._replace(mounts=(*_shown(needed, _hidden(context, rig, env)), *wall.mounts))
    wall = wall.plus(
        *readable(context.home.bin, plan.folder),
        *writable(plan.own, context.home.spool(seat.name), *footprint.shared),
        *(_setting(path, private, plan.folder) for path in footprint.fixed),
        *(Mount(path, source, True) for path, source in private.items()),
    )
    if not walls.CAN_MOUNT:
        wall = wall.plus(*writable(users_home / "Library/Keychains"))  # The CLIs keep their logins there.
    _write_real_paths(plan.folder, private, users_home)
    words = [*wall.before(Path(seat.worktree), terminal=True), *command.words]
    return command._replace(words=words, env={**wall.own_variables(), **command.env})


def _paths_of_servers(seat: Seat, plan: LaunchContext) -> list[Path]:
    """List the paths that the commands of a seat's MCP servers name.

    Those where the seat can write are left out, or a link that it put there could bring anything into view.
    """
    own = [Path(seat.worktree), *plan.writable]
    paths = []
    for server in plan.servers.values():
        paths += [Path(word) for word in server.command if word.startswith("/")]
    return [path for path in paths if not any(path.is_relative_to(folder) for folder in own)]


def _make_private_folders(plan: LaunchContext, footprint: SandboxNeeds, users_home: Path) -> dict[Path, Path]:
    """Give the seat its own version of each of its CLI's folders. Return them by where the CLI looks for them."""
    private = {path: plan.folder / "private" / path.name for path in footprint.private}
    for folder in private.values():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for path in private:
        if not path.is_relative_to(users_home) and not any(parent in private for parent in path.parents):
            path.mkdir(mode=0o700, parents=True, exist_ok=True)  # Nothing can be mounted there otherwise.
    return private


def _write_real_paths(folder: Path, private: Mapping[Path, Path], users_home: Path) -> None:
    """Write down where the folders that the CLI sees really are, for `real_path`."""
    deepest_first = sorted(private, key=lambda path: -len(path.parts))
    real_paths = {str(path): str(private[path]) for path in deepest_first}
    real_paths[str(users_home)] = str(folder / "home")
    files.write(folder / "mounts.json", json.dumps(real_paths), durable=False)


def _setting(path: Path, private: Collection[Path], folder: Path) -> Mount:
    """Mount a file of settings read-only. Where the user has none, an empty one keeps the seat from writing its own."""
    if path.exists() or path.name not in EMPTY_SETTINGS or path.parent not in private:
        return Mount(path, path)
    stand_in = folder / f"empty-{path.name}"
    files.write(stand_in, EMPTY_SETTINGS[path.name], durable=False)
    return Mount(path, stand_in)


def real_path(folder: Path, path: str) -> str:
    """Return where a file that a sandboxed CLI has named really is."""
    if not walls.CAN_MOUNT:
        return os.path.realpath(path)
    with suppress(OSError, ValueError):
        for inside, source in json.loads((folder / "mounts.json").read_bytes()).items():
            if not Path(path).is_relative_to(inside):
                continue
            moved = source / Path(path).relative_to(inside)
            # A CLI may name its first session file before it has made the folder for it.
            if moved.is_relative_to(folder / "private") or moved.parent.exists():
                return str(moved)
    return path


def is_behind(context: Context, rig: Rig, seat: Seat) -> bool:
    """Say, from a few small files, whether `catch_up` has anything to do."""
    enclosed = Worktree(rig.repo, seat.worktree, "").enclosure
    folder = context.home.seat(seat.name)
    return bool(enclosed and enclosed.is_behind()) or logins.differ(folder) or opencode_logins.differ(folder)


def catch_up(context: Context, seat: Seat) -> None:
    """Carry over what has changed on either side of a seat's sandbox: refs, its commits and its login."""
    logins.exchange(context.home.seat(seat.name))
    opencode_logins.catch_up(context.home.seat(seat.name))
    enclosed = Worktree(context.rig(seat.rig).repo, seat.worktree, "").enclosure
    if enclosed:
        enclosed.exchange()
