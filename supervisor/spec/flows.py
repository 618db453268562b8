"""Flows, from the shipped files and from a team file."""

from collections.abc import Callable, Collection

from supervisor.model import settings
from supervisor.model.errors import BadInput
from supervisor.model.gates import GateName
from supervisor.model.settings import StageKind
from supervisor.rules import flows
from supervisor.spec import shipped
from supervisor.spec.document import Document
from supervisor.spec.schema import Flow, Stage, validate

Stages = tuple[settings.Stage, ...]
JUDGES = ("reviewer", "qa")


def built_in() -> dict[str, Stages]:
    documents = {name: Document(path) for name, path in shipped.flows().items()}
    return {name: stages(validate(Flow, document)) for name, document in documents.items()}


def stages(flow: Flow) -> Stages:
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
    if stage.kind:
        return stage.kind
    if stage.name == "land":
        return StageKind.LAND
    if stage.role in JUDGES:
        return StageKind.REVIEW
    return StageKind.WORK if not lands else StageKind.TESTS if stage.role == "test-author" else StageKind.BUILD


def check(name: str, flow: Flow, known: Collection[str], where: Callable[[int], str]) -> None:
    found = flows.fault(stages(flow), known)
    if found:
        raise BadInput(f"{where(found[0])}: flow {name}: {found[1]}{'' if found[1][-1] in '.?' else '.'}")
