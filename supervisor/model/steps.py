"""A member's list of models or runtimes, and which of them a seat runs."""

from typing import NamedTuple

from supervisor.model.settings import SeatSpec

MAX_STEPS = 8


class Step(NamedTuple):
    """One entry of the list."""

    runtime: str
    family: str
    spec: SeatSpec  # Only the settings that go with a CLI. See `with_cli` in rules/steps.py.
    runs_any_family: bool = False  # Its CLI is not bound to one maker's models.
    attempts: int = 0  # If set, a row that gets this far is raced.
    takes_model: bool = True  # Its CLI can be told which model to run.


class Choice(NamedTuple):
    """What a seat runs in one conversation. The default is the first step, as the team file has it."""

    step: int = 0
    # What the row names, in place of the step's own.
    model: str | None = None
    family: str = ""  # That model's, if its name tells.
    effort: str | None = None

    @property
    def is_named_by_row(self) -> bool:
        return bool(self.model or self.effort)
