"""Flows, from the shipped files and from a team file."""

from collections.abc import Callable, Collection

from supervisor.model import settings
from supervisor.model.errors import BadInput
from supervisor.model.gates import GateName
from supervisor.model.settings import StageKind
from supervisor.rules import flows
from supervisor.spec import shipped
from supervisor.spec.document import Document, with_full_stop
from supervisor.spec.schema import Flow, Stage, validate

Stages = tuple[settings.Stage, ...]
JUDGES = ("reviewer", "qa")


def built_in() -> dict[str, Stages]:
    """Return the shipped flows by name."""
    documents = {name: Document(path) for name, path in shipped.flows().items()}
    return {name: stages(validate(Flow, document)) for name, document in documents.items()}


def stages(flow: Flow) -> Stages:
    """Convert a flow from a file into its stages."""
    lands = any(_kind(stage, False) == StageKind.LAND for stage in flow.stages)
    return tuple(
        settings.Stage(
            stage.name,
            _kind(stage, lands),
            stage.role,
            tuple(GateName(name) for name in stage.gates),
            stage.on_reject,
            stage.outcomes,
            stage.limit,
            stage.prompt,
        )
        for stage in flow.stages
    )


def _kind(stage: Stage, lands: bool) -> StageKind:
    """Return a stage's kind, going by its name and role if it gives none."""
    if stage.kind:
        return stage.kind
    if stage.name == "land":
        return StageKind.LAND
    if stage.role in JUDGES:
        return StageKind.REVIEW
    if not lands:
        return StageKind.WORK
    return StageKind.TESTS if stage.role == "test-author" else StageKind.BUILD


def check(name: str, flow: Flow, known: Collection[str], where: Callable[[int], str]) -> None:
    """Raise BadInput if a flow is faulty. `where` gives the file and line of a stage, by its position."""
    fault = flows.fault(stages(flow), known)
    if fault:
        position, problem = fault
        raise BadInput(f"{where(position)}: flow {name}: {with_full_stop(problem)}")
