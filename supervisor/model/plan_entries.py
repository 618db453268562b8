"""Where an imported row came from, so that the plan can be imported again and its boxes ticked."""

from enum import StrEnum
from typing import NamedTuple


class PlanFormat(StrEnum):
    NONE = ""
    MARKDOWN = "Markdown plan"
    SPEC_KIT = "Spec Kit"
    KIRO = "Kiro"
    OPENSPEC = "OpenSpec"
    TASK_MASTER = "Task Master"
    RALPH = "Ralph"
    BACKLOG = "Backlog.md"
    JIRA = "Jira"
    LINEAR = "Linear"
    TABLE = "table"
    BEADS = "Beads"
    EXPORT = "rig export"
    SOURCE = "source"  # One of the team file's `sources`.


class TaskMark(NamedTuple):
    """What finds one task again in a file that has since been edited."""

    id: str  # As the plan writes it. Empty if it has none.
    digest: str  # Of its title.
    words: str  # The start of its title.
    repeat: int = 0  # How many tasks before it have the same id and title.
    under: str = ""  # A digest of its headings and parents, which tells it from a task with the same title.


class PlanEntry(NamedTuple):
    """The tasks of a plan that one row stands for."""

    format: PlanFormat = PlanFormat.NONE
    plan: str = ""  # Tells the plan from every other. Empty for a tracker's item, which has a key of its own.
    file: str = ""  # From the repository's root. It is absolute for a file that is outside the repository.
    checkout: str = ""  # The user's folder in which `file` was read, if they ran the import on this host.
    section: str = ""  # Which of the file's lists: a tag of Task Master, or a branch of Ralph.
    done_status: str = ""  # The project's own word for a finished task, if it has one.
    tasks: tuple[TaskMark, ...] = ()
    # What the last import gave the row. A later one changes only what differs, so edits made by hand survive it.
    digests: dict[str, str] = {}
    after: tuple[int, ...] = ()
    hold: str = ""

    @property
    def task_ids(self) -> list[str]:
        return [task.id for task in self.tasks if task.id]

    @property
    def is_in_repository(self) -> bool:
        return bool(self.file) and not self.file.startswith("/")
