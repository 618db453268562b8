"""sandbox-exec, on macOS: a profile that is built from a list of mounts. Nothing here touches the machine.

Apple does not document the language. Its rules are those of the profiles in Chromium, Nix, Codex and Anthropic's
sandbox-runtime: the last rule that matches decides, and a rule sees a path only after its links have been followed.
Nothing can be mounted, so a folder that would stand in for another is named by its variable, and has links to whatever
would show through it.
"""

import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from supervisor.host.sandbox.mounts import Mount, in_order

PROGRAM = "sandbox-exec"
MISSING = "`sandbox: true` needs sandbox-exec, which comes with macOS. Put /usr/bin on your PATH"
ADVICE = "It cannot be started from inside another sandbox"
SHARED_TEMPORARY = (Path("/private/tmp"), Path("/private/var/folders"))  # Others' sockets are in them too.
# Users and groups, logs, names and certificates, the keychain, and watching files. None of them starts a program, as
# Launch Services and Apple events would.
SERVICES = (
    "com.apple.system.opendirectoryd.libinfo",
    "com.apple.system.opendirectoryd.membership",
    "com.apple.bsd.dirhelper",
    "com.apple.logd",
    "com.apple.system.logger",
    "com.apple.system.notification_center",
    "com.apple.PowerManagement.control",
    "com.apple.SystemConfiguration.DNSConfiguration",
    "com.apple.SystemConfiguration.configd",
    "com.apple.networkd",
    "com.apple.ocspd",
    "com.apple.trustd.agent",
    "com.apple.SecurityServer",
    "com.apple.securityd.xpc",
    "com.apple.FSEvents",
)
OPENING = (
    "(version 1)",
    "(deny default)",
    "(allow process-fork process-exec)",
    "(allow signal (target same-sandbox))",
    "(allow process-info* (target same-sandbox))",
    "(allow sysctl-read user-preference-read ipc-posix* ipc-sysv* pseudo-tty system-socket)",
    '(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))',
    "(allow network-bind network-inbound (local ip))",
    "(allow network-outbound (remote ip))",
    '(allow network-outbound (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))',
    "(allow file-read*)",
    '(allow file-write* file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty"))',
    '(allow file-write* file-ioctl (literal "/dev/ptmx") (literal "/dev/dtracehelper") (subpath "/dev/fd"))',
    '(allow file-write* file-ioctl (regex #"^/dev/ttys[0-9]+$"))',
)
CLOSING = (
    # Or no path below a hidden folder could be resolved.
    "(allow file-read-metadata (vnode-type DIRECTORY) (vnode-type SYMLINK))",
    "(deny file-ioctl (ioctl-command TIOCSTI))",  # It would type into the user's terminals.
)


def profile(mounts: Iterable[Mount]) -> str:
    """Return the profile for these mounts. No source, and no place that is hidden, may have a link in its path."""
    services = " ".join(f'(global-name "{name}")' for name in SERVICES)
    rules = [*OPENING, f"(allow mach-lookup {services})"]
    real: list[Mount] = []
    for mount in mounts:
        if mount.source:
            real.append(mount._replace(at=mount.source))
        else:
            real.append(mount)
    ordered = in_order(real)
    for mount in ordered:
        rules += _rules_for(mount)
    # Bun, which several CLIs run on, lists each folder above its own, and stops if it cannot.
    above = {parent for mount in ordered if mount.writable for parent in mount.at.parents}
    rules += [f"(allow file-read-data (literal {_quoted(folder)}))" for folder in sorted(above)]
    # Renaming a folder would take what is below it out from under its rule.
    guarded = {parent for mount in ordered if not mount.writable for parent in mount.at.parents}
    rules += [f"(deny file-write-unlink (literal {_quoted(folder)}))" for folder in sorted(guarded)]
    return "\n".join([*rules, *CLOSING])


def _rules_for(mount: Mount) -> list[str]:
    below = f"(subpath {_quoted(mount.at)})"
    sockets = [
        f"network-bind network-inbound (local unix-socket {below})",
        f"network-outbound (remote unix-socket {below})",
    ]
    if not mount.source:
        return [f"(deny file-read* file-write* {below})", *(f"(deny {rule})" for rule in sockets)]
    if not mount.writable:
        return [f"(allow file-read* {below})", f"(deny file-write* {below})"]
    is_shared = mount.at in SHARED_TEMPORARY
    return [f"(allow file-read* file-write* {below})", *(f"(allow {rule})" for rule in sockets if not is_shared)]


def _quoted(path: Path) -> str:
    return '"' + str(path).replace("\\", "\\\\").replace('"', '\\"') + '"'


def _links(mounts: Iterable[Mount]) -> Iterator[tuple[Path, Path]]:
    """Yield each link that is needed, and where it leads."""
    ordered = in_order(mounts)
    for position, mount in enumerate(ordered):
        outer = next((other for other in reversed(ordered[:position]) if mount.at.is_relative_to(other.at)), None)
        if mount.source and outer and outer.source and outer.source != outer.at:
            yield outer.source / mount.at.relative_to(outer.at), mount.source


def entrance(mounts: Sequence[Mount], env: Mapping[str, str]) -> list[str]:
    """Return the words that come before the command. They run inside, where no link can lead them astray."""
    moved = {str(mount.at): str(mount.source) for mount in mounts if mount.source not in (None, mount.at)}
    steps = []
    for link, target in _links(mounts):
        place, folder, source = (shlex.quote(str(path)) for path in (link, link.parent, target))
        steps.append(f"[ -L {place} -o ! -e {source} ] || {{ /bin/mkdir -p {folder}; /bin/ln -s {source} {place}; }}")
    steps += [f"export {name}={shlex.quote(moved[value])}" for name, value in env.items() if value in moved]
    return ["/bin/sh", "-c", "\n".join([*steps, 'exec "$@"']), "sh"]
