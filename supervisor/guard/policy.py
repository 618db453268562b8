"""One seat's rules, as the supervisor writes them down for the guard. Every path is absolute, with links resolved."""


class Policy:
    """A plain class, because importing `typing` or `dataclasses` would slow every tool call."""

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
    ) -> None:
        self.worktree = worktree
        self.home = home
        self.repo = repo  # The user's own checkout.
        # The nearest of these two that holds a path decides whether it may be written. Under neither, it may not.
        self.writable = writable or []
        self.fenced = fenced or []
        self.trunks = trunks or []  # Branches that may not be moved or pushed.
        self.vaults = vaults or []  # Files and folders that hold nothing but credentials.
        # The rig's own patterns, as in .gitignore: more files that hold credentials, and exceptions.
        self.protect = protect or []
        self.allow = allow or []
        self.commands = commands or []  # Those that print secrets, each as its first words.
        self.secrets = secrets or []  # Names of variables that hold one.
        self.variables = variables or {}  # Those that a path may be built from, such as TMPDIR.
        self.slips: list[tuple[str, str]] = []  # Each command on which the guard itself failed, and how.
