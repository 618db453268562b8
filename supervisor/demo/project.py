"""The demo's scratch project, and clearing it away."""

import shutil
from pathlib import Path

from supervisor.host.git import merging
from supervisor.host.git.repository import Git
from supervisor.host.git.runner import IDENTITY
from supervisor.ops import rows
from supervisor.session import Session
from supervisor.spec import shipped
from supervisor.views.rows import RowView

DEMO = shipped.RIGS / "demo"


def make_project(folder: Path) -> None:
    """Make the demo's repository, with one commit."""
    shutil.copytree(DEMO / "project", folder)
    (folder / ".gitignore").write_text("__pycache__/\n")
    git = Git.init(folder, "main")
    # The user's own signing key and hooks are not for a toy.
    settings = {
        "user.name": "rig demo",
        "user.email": IDENTITY["GIT_AUTHOR_EMAIL"],
        "commit.gpgsign": "false",
        "core.hooksPath": ".git/hooks",
    }
    for key, value in settings.items():
        git.configure(key, value)
    merging.commit_all(git, "Start textkit", "main")


def free_name(session: Session) -> str:
    """Return the first of demo, demo-2, demo-3 and so on that no rig has."""
    name = "demo"
    number = 1
    while session.store.rigs.get(name):
        number += 1
        name = f"demo-{number}"
    return name


def queue_rows(session: Session, rig: str, folder: str = "rows") -> list[RowView]:
    """Queue the demo's rows. The last builds on the first, and so waits for it."""
    queued: list[RowView] = []
    files = sorted((DEMO / folder).glob("*.md"))
    for path in files:
        summary, _, body = path.read_text().partition("\n")
        after = [queued[0]["id"]] if path == files[-1] else []
        queued.append(rows.create(session, {"summary": summary, "body": body, "after": after}, rig))
    return queued


def history(folder: Path) -> str:
    return Git(folder).history("main")
