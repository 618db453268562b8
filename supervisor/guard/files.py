"""Which files hold credentials, and which may be written."""

import os
import time

from supervisor.guard.patterns import MAX_SECONDS, braces, covered, head, ignored, inside, walk
from supervisor.guard.policy import Policy


def each(words: str) -> frozenset[str]:
    return frozenset(words.split())


HARMLESS = each("example examples sample template dist tmpl tpl defaults schema md py js ts mjs cjs")
KEYS = each(
    """id_rsa id_dsa id_ecdsa id_ed25519 id_ecdsa_sk id_ed25519_sk .netrc .dev.vars .git-credentials .pgpass
    opencode-seat.db opencode-seat.db-wal"""
)
IN_HOME = each(
    """.npmrc .pypirc .my.cnf .vault-token .aws/credentials .docker/config.json .kube/config .gem/credentials
    .cargo/credentials .cargo/credentials.toml .config/gh/hosts.yml .config/git/credentials .config/glab-cli/config.yml
    .config/gcloud/credentials.db .config/gcloud/application_default_credentials.json .cache/huggingface/token
    .terraform.d/credentials.tfrc.json .claude.json .claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json
    .pi/agent/auth.json .local/share/opencode/auth.json .local/share/opencode/opencode.db
    .local/share/opencode/opencode.db-wal"""
)
ADVICE = "Load it without printing it, as in `source FILE && COMMAND`; `grep -c NAME FILE` tells whether a name is set."
TERMINAL = each("/dev/stdout /dev/stderr /dev/tty /dev/fd/1 /dev/fd/2 /proc/self/fd/1 /proc/self/fd/2")
DEVICES = TERMINAL | each("/dev/null /dev/zero /dev/full /dev/stdin")


def absolute(policy: Policy, path: str, cwd: str) -> str:
    if policy.home and inside(path, "~"):
        path = policy.home + path[1:]
    return os.path.join(cwd, path).replace("\0", "").encode(errors="replace").decode()


def resolve(path: str) -> str:
    """No path longer than this can be opened, and following one takes quadratic time."""
    return os.path.realpath(path) if len(path) < 4096 and path.startswith("/") else os.path.normpath(path)


def dotenv(path: str) -> bool:
    name = path.rpartition("/")[2].lower().rstrip("~")
    if not (name.endswith(".env") or name.startswith((".env.", ".env-", ".env_", ".envrc"))):
        return False
    words = name.replace("-", ".").replace("_", ".").split(".")
    return HARMLESS.isdisjoint(words) and name not in ("process.env", "import.meta.env")


def environ(path: str) -> bool:
    return path.startswith("/proc/") and path.endswith("/environ")


def named(policy: Policy, path: str, data: bytes | None = None) -> bool:
    """Whether this very path, links not followed, is that of a credential. `data` stands for a file not on disk."""
    if policy.vaults and any(inside(path, vault) for vault in policy.vaults):
        return True
    name = path.rpartition("/")[2]
    found = dotenv(name) or name in KEYS or path.removeprefix(policy.home + "/") in IN_HOME
    if not found and (name.endswith((".pem", ".key", ".p8", ".ppk")) or "/.ssh/" in path):
        text = head(path) if data is None else data[:65536].decode(errors="replace")
        found = "PRIVATE KEY" in text or text.startswith("PuTTY-User-Key") or name == "master.key"
    found = found or (bool(policy.secrets) and environ(path))
    if not found and not policy.protect:
        return False
    root = next((root for root in (policy.worktree, policy.repo) if root and inside(path, root)), "")

    def listed(rules: list[str]) -> bool:
        rules = [absolute(policy, rule, "") for rule in rules]
        return covered(path[len(root) :], rules) or covered(path, [rule for rule in rules if rule.startswith("/")])

    return (found or listed(policy.protect)) and not listed(policy.allow)


def secret(policy: Policy, path: str) -> bool:
    return not os.path.isdir(path) and any(named(policy, one) for one in {os.path.normpath(path), resolve(path)})


def _holds(text: str, sought: str) -> bool:
    import re

    return re.search(sought, text, re.IGNORECASE) is not None


def reached(
    policy: Policy, top: str, globs: list[str], *, hidden: bool = True, ignore: bool = True, sought: str = ""
) -> str | None:
    """The first credential that a search of a folder would print from. As in ripgrep, a glob outranks .gitignore."""
    top = resolve(top)
    globs = [one for glob in globs for one in braces(glob)]
    everything = all(glob.startswith("!") for glob in globs)
    vaults = [path for vault in policy.vaults if inside(vault, top) for path in [vault, *walk(vault, 2)]]
    deadline = time.thread_time() + MAX_SECONDS
    for path in vaults + walk(top):
        if time.thread_time() > deadline:
            break
        if not named(policy, path) or os.path.isdir(path) or not covered(path[len(top) :], globs, everything):
            continue
        if sought and 0 < len(text := head(path)) < 16000 and not _holds(text, sought):
            continue
        # A glob brings back a hidden or ignored file, but not the folder that it is in.
        tested = path if everything else os.path.dirname(path)
        if not hidden and "/." in tested[len(top) :]:
            continue
        if not (ignore and tested != top and ignored(tested, policy.repo) and not ignored(top, policy.repo)):
            return path
    return None


def unwritable(
    policy: Policy, path: str, *, follow: bool = True, tree: bool = False, folder: bool = False
) -> str | None:
    """Why a path may not be written. With `tree`, all that is under it goes too. Without `follow`, a link is a file."""
    if os.path.normpath(path) in DEVICES or os.path.normpath(path).startswith(("/dev/fd/", "/dev/tcp/", "/dev/udp/")):
        return None
    parent, name = os.path.split(path)
    real = resolve(path) if follow or name in ("", ".", "..") else os.path.join(resolve(parent), name)
    roots = [root for root in policy.fenced + policy.writable if inside(real, root)]
    if roots and max(roots, key=len) not in policy.fenced:
        real = next((root for root in policy.fenced if tree and inside(root, real) and os.path.exists(root)), "")
        if not real:
            return None
    if inside(real, policy.worktree + "/.git"):
        return f"{real} ties your worktree to the repository, and must stay as it is. Name the files that you mean."
    import shlex

    wanted = shlex.quote(real if folder or os.path.isdir(real) else os.path.dirname(real))
    where = "in a worktree that you may only read" if inside(real, policy.worktree) else "outside your folders"
    return f'{real} is {where}. If the work needs it changed, run `rig guard ask {wanted} --reason "WHY"`.'


def patched(text: str) -> list[tuple[str, bool]]:
    """The paths in one of Codex's patches, each with whether it is deleted."""
    paths = []
    updating = False
    for line in text.split("\n"):
        # Headers may be indented, except in an update, where an indented line is context.
        verb, _, path = (line if updating else line.lstrip()).partition(":")
        if verb in ("*** Add File", "*** Update File", "*** Delete File", "*** Move to"):
            paths.append((path.strip(), "Delete" in verb))
            updating = "Update" in verb or "Move" in verb
    return paths
