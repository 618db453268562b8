"""One seat's rules, as the supervisor writes them down for the guard. Every path is absolute, with links resolved."""


class Policy:
    """It is a plain class, because importing `dataclasses` would slow every tool call.

    Of the folders in `writable` and `fenced`, the nearest above a path decides whether it may be written. Under
    neither, it may not.
    """

    def __init__(
        self,
        worktree: str,
        *,
        home: str = "",
        repo: str = "",
        writable: "list[str] | None" = None,
        fenced: "list[str] | None" = None,
        trunks: "list[str] | None" = None,
        vaults: "list[str] | None" = None,
        protect: "list[str] | None" = None,
        allow: "list[str] | None" = None,
        commands: "list[str] | None" = None,
        secrets: "list[str] | None" = None,
        variables: "dict[str, str] | None" = None,
        on_forge: bool = False,
        finalists: "list[str] | None" = None,
    ) -> None:
        self.worktree = worktree
        self.home = home
        self.repo = repo  # The user's own checkout.
        self.writable = writable or []
        self.fenced = fenced or []
        self.trunks = trunks or []  # Branches that may not be moved or pushed.
        self.vaults = vaults or []  # Files and folders that hold nothing but credentials.
        self.protect = protect or []  # Patterns, as in .gitignore, for more files that hold credentials.
        self.allow = allow or []  # Patterns for files that hold none, whatever their names.
        self.commands = commands or []  # Commands that print secrets, each as its first words.
        self.secrets = secrets or []  # Names of variables that hold a secret.
        self.variables = variables or {}  # Variables that a path may be built from, such as TMPDIR.
        self.on_forge = on_forge  # The rig lands through pull requests.
        self.finalists = finalists or []  # The commits that a reviewer is to pick among.
        self.slips: list[tuple[str, str]] = []  # Each command on which the guard itself failed, and how.
