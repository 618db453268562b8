"""The model and the effort that a row names."""

import re

from supervisor import runtimes
from supervisor.model.errors import BadInput, RigError
from supervisor.model.row_fields import RowFields
from supervisor.model.rows import Row
from supervisor.model.seats import Seat
from supervisor.model.text import listed
from supervisor.rules import steps
from supervisor.session import Session

# It becomes an argument of a CLI, or part of a user's command, so it may be neither an option nor shell code.
MODEL = r"\w[\w.:/@#+\[\]-]{0,199}"
EFFORT = r"[a-z][a-z_-]{0,19}"


def accept_model(text: str) -> str | None:
    model = text.strip()
    if model and not re.fullmatch(MODEL, model, re.ASCII):
        raise BadInput(f"{model[:80]!r} is not the name of a model. Write it as its CLI does, such as opus.")
    return model or None


def accept_effort(text: str) -> str | None:
    effort = text.strip().lower()
    if effort and not re.fullmatch(EFFORT, effort):
        raise BadInput(f"{effort[:80]!r} is not an effort. Give one word that the CLI knows, such as low or high.")
    return effort or None


def with_named(session: Session, row: Row, given: RowFields) -> Row:
    """Return the row with the caller's model and effort on it, if the rig's builders can run that."""
    model = accept_model(given["model"]) if "model" in given else row.model
    effort = accept_effort(given["effort"]) if "effort" in given else row.effort
    if (model, effort) == (row.model, row.effort):
        return row
    seats = [seat for seat in session.store.seats.all(row.rig) if seat.is_agent]
    named = row.with_changes(model=model, model_family=runtimes.family_of_model(model), effort=effort)
    if not session.has_users_word:
        _require_paid_for(row, named, seats, session.actor)
    if model and model != row.model:
        _require_builder(named, seats)
    return named


def _require_paid_for(old: Row, new: Row, seats: list[Seat], actor: str) -> None:
    """Refuse an agent a model or an effort that the user has not chosen to have rows built with."""
    if old.created_by != actor and (old.model or old.effort):
        raise RigError(f"Only the user may change the model or effort of row {old.id}. Say why with: rig ask")
    roles = {stage.role for stage in new.stages if stage.kind in steps.NAMED_FOR}
    specs = [step.spec for seat in seats if seat.role in roles for step in steps.of(seat)]
    _require_listed("a model", new.model, [spec.model for spec in specs])
    _require_listed("an effort", new.effort, [spec.effort for spec in specs])


def _require_listed(what: str, named: str | None, in_team_file: list[str | None]) -> None:
    allowed = sorted({name for name in in_team_file if name})
    if named and named not in allowed:
        advice = f"Name one of {listed(allowed)}, or none" if allowed else "Leave it out"
        raise RigError(f"Only the user may name {what} that the row's builders do not have. {advice}.")


def _require_builder(row: Row, seats: list[Seat]) -> None:
    for stage in row.stages:
        named = [seat for seat in seats if seat.name == row.destination and stage == row.stages[0]]
        builders = named or [seat for seat in seats if seat.role == stage.role]
        if builders and not steps.best_able(row._replace(stage=stage.name), builders):
            have = listed(sorted({step.runtime for seat in builders for step in steps.of(seat)}))
            who = named[0].local_name if named else f"Every {stage.role}"
            if not any(step.takes_model for seat in builders for step in steps.of(seat)):
                advice = "Put {{ model }} in it, or name no model"
                raise RigError(f"{who} runs {have}, whose command in the team file takes no model. {advice}.")
            raise RigError(
                f"{who} runs {have}, and {row.model} is a model of {row.routing.model_family}. "
                "Name another, or add a seat for it: rig seat add POD-NAME --model MODEL"
            )
