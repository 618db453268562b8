"""A member that takes its runtime from one place in the team file, and its model from another.

The one that is set nearer to the member counts. The other gives way where the two do not go together.
"""

from collections.abc import Sequence

from supervisor import runtimes
from supervisor.spec import steps as written_steps
from supervisor.spec.schema import Defaults, Member
from supervisor.spec.steps import WrittenStep


def fitted(member: Member) -> Member:
    """Return the member without what it inherits and cannot use."""
    layers = member._layers
    model_at = _last_to_set("model", layers)
    runtime_at = _last_to_set("runtime", layers)
    if model_at is None or runtime_at is None or model_at == runtime_at:
        return member
    if model_at > runtime_at:
        if isinstance(member.runtime, list) and isinstance(member.model, str):
            return on_one_step(member.model_copy(update={"model": None}), member.model)
        return member
    beside_model = _last_to_set("runtime", layers[: model_at + 1])
    if not _is_for_another_cli(member, "auto" if beside_model is None else layers[beside_model].runtime):
        return member
    has_own_family = _last_to_set("family", layers[model_at + 1 :]) is not None
    return member.model_copy(update={"model": None, "family": member.family if has_own_family else None})


def _last_to_set(key: str, layers: Sequence[Defaults]) -> int | None:
    return max((number for number, layer in enumerate(layers) if key in layer.model_fields_set), default=None)


def _is_for_another_cli(member: Member, written_for: object) -> bool:
    """Say whether the member's CLI cannot be meant to run a model that was written beside another runtime."""
    if isinstance(member.runtime, list):
        return isinstance(member.model, list)  # A member has one list.
    if not isinstance(written_for, str):
        return False
    runtime = _full_name(member.runtime)
    if runtime in (_full_name(written_for), "auto"):
        return False
    own_family = _only_family(runtime)
    if not own_family:
        return isinstance(member.model, list) and written_for != "auto"
    models = [step.model for step in member.model] if isinstance(member.model, list) else [member.model]
    makers = {runtimes.family_of_model(model) for model in models} - {"", own_family}
    if written_for == "auto":  # A model with no CLI of its own may be meant for this one, through a gateway.
        makers &= set(map(_only_family, runtimes.AGENTS))
    return bool(makers)


def _full_name(runtime: str) -> str:
    return runtimes.ALIASES.get(runtime, runtime)


def _only_family(runtime: str) -> str:
    """Return the maker whose models a CLI is bound to, if it is."""
    return runtimes.BUILT_IN[runtime].family if runtime in runtimes.AGENTS else ""


def on_one_step(member: Member, model: str | None) -> Member:
    """Set a member's list aside, for the step that is best able to run a model. With no model, that is the first."""
    steps = written_steps.of_member(member)
    step = _best_step(steps, model) if model else steps[0]
    settings = {key: getattr(step, key) for key in ("runtime", "model", "effort", "family", "args", "command", "guard")}
    if model and model != step.model:
        settings |= {"model": model, "family": member.family}
    return member.model_copy(update=settings)


def _best_step(steps: Sequence[WrittenStep], model: str) -> WrittenStep:
    family = runtimes.family_of_model(model)
    has_it = [step for step in steps if step.model == model]
    of_its_maker = [step for step in steps if family == runtimes.family(_full_name(step.runtime), step.model)]
    run_any = [step for step in steps if family and not _only_family(_full_name(step.runtime))]
    return (has_it or of_its_maker or run_any or steps)[0]
