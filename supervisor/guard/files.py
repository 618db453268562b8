"""Which files hold credentials, and which may be written."""

import os
import re
import time

from supervisor.guard.patterns import MAX_SECONDS, covered, expand_braces, head, ignored, inside, walk
from supervisor.guard.policy import Policy


def each(words: str) -> frozenset[str]:
    """Make a set of the words in a text."""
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
    .config/tea/config.yml .local/share/forgejo-cli/keys.json
    .terraform.d/credentials.tfrc.json .claude.json .claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json
    .pi/agent/auth.json .local/share/opencode/auth.json .local/share/opencode/opencode.db
    .local/share/opencode/opencode.db-wal .copilot/config.json .config/cursor/auth.json .cursor/auth.json
    .qwen/oauth_creds.json .qwen/settings.json .qwen/mcp-oauth-tokens.json .qwen/mcp-oauth-tokens-v2.json
    .config/goose/secrets.yaml"""
)
# Logins of which a seat has a copy, or whose names vary.
ANYWHERE = (
    r"/\.kimi(-code)?/(config\.toml|credentials/.+)$|/\.config/goose/[^/]+/[^/]*(token|info|oauth)[^/]*(/.+)?\.json$"
)
ADVICE = "Load it without printing it, as in `source FILE && COMMAND`; `grep -c NAME FILE` tells whether a name is set."
TERMINAL = each("/dev/stdout /dev/stderr /dev/tty /dev/fd/1 /dev/fd/2 /proc/self/fd/1 /proc/self/fd/2")
DEVICES = TERMINAL | each("/dev/null /dev/zero /dev/full /dev/stdin")


def absolute(policy: Policy, path: str, cwd: str) -> str:
    """Return a path in full, with `~` filled in, and without what no path can hold."""
    if policy.home and inside(path, "~"):
        path = policy.home + path[1:]
    return os.path.join(cwd, path).replace("\0", "").encode(errors="replace").decode()


def resolve(path: str) -> str:
    """Follow a path's links. One that is too long to open is only tidied, since following it takes quadratic time."""
    return os.path.realpath(path) if len(path) < 4096 and path.startswith("/") else os.path.normpath(path)


def is_dotenv(path: str) -> bool:
    """Say whether a file is named like `.env`, and not like a mere example of one."""
    name = path.rpartition("/")[2].lower().rstrip("~")
    if not (name.endswith(".env") or name.startswith((".env.", ".env-", ".env_", ".envrc"))):
        return False
    words = name.replace("-", ".").replace("_", ".").split(".")
    return HARMLESS.isdisjoint(words) and name not in ("process.env", "import.meta.env")


def is_environ(path: str) -> bool:
    """Say whether a file shows a process's environment."""
    return path.startswith("/proc/") and path.endswith("/environ")


def is_protected(policy: Policy, path: str, data: bytes | None = None) -> bool:
    """Say whether this very path holds credentials. Links are not followed. `data` stands for a file not on disk."""
    if any(inside(path, vault) for vault in policy.vaults):
        return True
    if _is_well_known(policy, path, data) or _is_listed(policy, path, policy.protect):
        return not _is_listed(policy, path, policy.allow)
    return False


def _is_well_known(policy: Policy, path: str, data: bytes | None) -> bool:
    name = path.rpartition("/")[2]
    if is_dotenv(name) or name in KEYS or name == "master.key" or path.removeprefix(policy.home + "/") in IN_HOME:
        return True
    if re.search(ANYWHERE, path):
        return True
    if policy.secrets and is_environ(path):
        return True
    if name.endswith((".pem", ".key", ".p8", ".ppk")) or "/.ssh/" in path:
        text = head(path) if data is None else data[:65536].decode(errors="replace")
        return "PRIVATE KEY" in text or text.startswith("PuTTY-User-Key")
    return False


def _is_listed(policy: Policy, path: str, rules: list[str]) -> bool:
    """Say whether the team's patterns name a path, counted from its checkout or from the root of the disk."""
    if not rules:
        return False
    checkout = next((root for root in (policy.worktree, policy.repo) if root and inside(path, root)), "")
    rules = [absolute(policy, rule, "") for rule in rules]
    return covered(path[len(checkout) :], rules) or covered(path, [rule for rule in rules if rule.startswith("/")])


def is_secret(policy: Policy, path: str) -> bool:
    """Say whether reading a path would show credentials, be it through a link."""
    if os.path.isdir(path):
        return False
    return any(is_protected(policy, spelling) for spelling in {os.path.normpath(path), resolve(path)})


def found_by_search(
    policy: Policy, top: str, globs: list[str], *, hidden: bool = True, ignore: bool = True, sought: str = ""
) -> str | None:
    """Return the first file of credentials that a search of a folder would print from.

    `hidden` says whether it reads dot files, and `ignore` whether it obeys .gitignore. As in ripgrep, a glob outranks
    both. `sought` is what it looks for, if that is known.
    """
    top = resolve(top)
    globs = [choice for glob in globs for choice in expand_braces(glob)]
    only_exclusions = all(glob.startswith("!") for glob in globs)
    deadline = time.thread_time() + MAX_SECONDS
    for path in _vaults_under(policy, top) + walk(top):
        if time.thread_time() > deadline:
            break
        if not is_protected(policy, path) or os.path.isdir(path):
            continue
        if not covered(path[len(top) :], globs, only_exclusions) or _surely_lacks(path, sought):
            continue
        # A glob brings back a hidden or ignored file, but not the folder that it is in.
        tested = path if only_exclusions else os.path.dirname(path)
        if not _is_skipped(policy, tested, top, hidden=hidden, ignore=ignore):
            return path
    return None


def _vaults_under(policy: Policy, top: str) -> list[str]:
    paths = []
    for vault in policy.vaults:
        if inside(vault, top):
            paths += [vault, *walk(vault, 2)]
    return paths


def _surely_lacks(path: str, sought: str) -> bool:
    if not sought:
        return False
    text = head(path)
    return 0 < len(text) < 16000 and not re.search(sought, text, re.IGNORECASE)


def _is_skipped(policy: Policy, path: str, top: str, *, hidden: bool, ignore: bool) -> bool:
    if not hidden and "/." in path[len(top) :]:
        return True
    return ignore and path != top and ignored(path, policy.repo) and not ignored(top, policy.repo)


def unwritable(
    policy: Policy, path: str, *, follow: bool = True, tree: bool = False, folder: bool = False
) -> str | None:
    """Return why a path may not be written, or None if it may.

    With `tree`, all that is under it is changed too. Without `follow`, a link counts as a file.
    """
    if os.path.normpath(path) in DEVICES or os.path.normpath(path).startswith(("/dev/fd/", "/dev/tcp/", "/dev/udp/")):
        return None
    parent, name = os.path.split(path)
    real = resolve(path) if follow or name in ("", ".", "..") else os.path.join(resolve(parent), name)
    roots = [root for root in policy.fenced + policy.writable if inside(real, root)]
    if not roots or max(roots, key=len) in policy.fenced:
        return _refusal(policy, real, folder=folder)
    if tree:
        for root in policy.fenced:
            if inside(root, real) and os.path.exists(root):
                return _refusal(policy, root, folder=folder)
    return None


def _refusal(policy: Policy, path: str, *, folder: bool) -> str:
    import shlex  # Late, since only a refusal needs it.

    if inside(path, policy.worktree + "/.git"):
        return f"{path} ties your worktree to the repository, and must stay as it is. Name the files that you mean."
    wanted = shlex.quote(path if folder or os.path.isdir(path) else os.path.dirname(path))
    where = "in a worktree that you may only read" if inside(path, policy.worktree) else "outside your folders"
    return f'{path} is {where}. If the work needs it changed, run `rig guard ask {wanted} --reason "WHY"`.'


def patched(text: str) -> list[tuple[str, bool]]:
    """List the paths in one of Codex's patches, each with whether it is deleted."""
    paths = []
    updating = False
    for line in text.split("\n"):
        # Headers may be indented, except in an update, where an indented line is context.
        verb, _, path = (line if updating else line.lstrip()).partition(":")
        if verb in ("*** Add File", "*** Update File", "*** Delete File", "*** Move to"):
            paths.append((path.strip(), "Delete" in verb))
            updating = "Update" in verb or "Move" in verb
    return paths
