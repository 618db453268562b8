"""Whether the seats' CLIs can start, and which CLI a seat gets if it names none."""

import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from supervisor import runtimes
from supervisor.host import secrets
from supervisor.host.sandbox import walls
from supervisor.model.errors import FieldName, RigError
from supervisor.model.seats import Seat
from supervisor.rules import steps
from supervisor.runtimes.results import Health


class CliChecker:
    """Checks that seats' CLIs can start, and chooses a CLI for a seat that names none.

    It asks each CLI once for each way that it is set up, however many seats use it.
    """

    def __init__(self, env: Mapping[str, str], repo: Path, existing: Sequence[Seat], secrets_folder: Path) -> None:
        self.env = env
        self.repo = repo
        self.secrets_folder = secrets_folder
        self.current_runtimes = {seat.name: steps.of(seat)[0].runtime for seat in existing}
        self.checked: dict[object, Health] = {}

    def health(self, seat: Seat, env: Mapping[str, str]) -> Health:
        """Return how the seat's CLI is, with anything else that would keep the seat from starting."""
        spec = seat.spec
        settings = (
            spec.args,
            spec.command,
            spec.guard,
            spec.model,
            spec.effort,
            spec.secrets,
            spec.sandbox,
            spec.wrap[:1],
            spec.permissions,
        )
        key = (seat.runtime, settings, spec.headless, tuple(env.items()))
        if key not in self.checked:
            full_env = secrets.granted(self.secrets_folder, {**self.env, **env}, spec.secrets)
            try:
                health = runtimes.of(seat).check_health(full_env, self.repo)
            except RigError as error:
                health = Health(problems=[str(error)])
            self.checked[key] = health._replace(problems=[*health.problems, *self._obstacles(seat, full_env)])
        return self.checked[key]

    def problems(self, seats: Sequence[Seat], env: Mapping[str, Mapping[str, str]], *, trust: bool) -> list[str]:
        """List what would keep these seats from starting, each thing once."""
        problems = []
        untrusted = []
        for seat in seats:
            health = self.health(seat, env[seat.name])
            problems += [f"{problem}." for problem in health.problems]
            if health.untrusted:
                untrusted.append(seat)
        if untrusted and not trust:
            problems.append(str(untrusted_error(untrusted[0], self.repo)))
        return list(dict.fromkeys(problems))

    def untried(
        self, seats: Sequence[Seat], env: Mapping[str, Mapping[str, str]], tried: Mapping[str, Sequence[str]]
    ) -> list[str]:
        """Name the CLIs, with their versions, that `rig doctor --agents` has not passed here."""
        clis = {(seat.runtime, self.health(seat, env[seat.name]).version) for seat in seats}
        return [f"{name} {version}" for name, version in sorted(clis) if version and version not in tried.get(name, ())]

    def _obstacles(self, seat: Seat, env: Mapping[str, str]) -> Iterator[str]:
        spec = seat.spec
        for name in sorted(set(spec.secrets) - set(secrets.read(self.secrets_folder))):
            yield f"There is no secret {name}. Store it: rig secret set {name}"
        sandbox_problem = walls.problem(env) if spec.sandbox else None
        if sandbox_problem:
            yield sandbox_problem
        guard_problem = runtimes.of(seat).guard_problem() if spec.guard else None
        if guard_problem:
            yield guard_problem
        if spec.wrap and "{" not in spec.wrap[0] and not shutil.which(spec.wrap[0], path=env.get("PATH")):
            yield f"wrap: {spec.wrap[0]} is not on the PATH. Install it, or correct the team file"
        for name, wanted in {"ask": spec.permissions == "ask", "headless": spec.headless}.items():
            if wanted and name in runtimes.of(seat).lacks:
                yield f"{seat.runtime} does not support `{name}`. Change that, or the seat's runtime"

    def family(self, seat: Seat, env: Mapping[str, str]) -> str:
        """Return the family of the seat's model. A CLI with no family of its own is asked which model it would use."""
        runs_any_family = seat.runtime in (*runtimes.AGENTS, *runtimes.OVER_ACP) and not runtimes.of(seat).family
        model = seat.spec.model or None
        if not model and runs_any_family and not seat.family:
            model = self.health(seat, env).model
        return seat.family or runtimes.family(seat.runtime, model)

    def pick(self, seat: Seat, env: Mapping[str, str], avoid: Counter[str]) -> Seat:
        """Fill in the seat's family, and its runtime if that is `auto`. `avoid` weighs against each family."""
        if seat.runtime == "auto":
            seat = seat._replace(runtime=self._choose_runtime(seat, env, avoid))
        return seat._replace(family=self.family(seat, env))

    def _choose_runtime(self, seat: Seat, env: Mapping[str, str], avoid: Counter[str]) -> str:
        """Choose the model's own CLI; or else the one that has the seat's conversation; or else one that works."""
        family = seat.family or runtimes.family("auto", seat.spec.model)
        for name in runtimes.AGENTS:
            if runtimes.BUILT_IN[name].family == family:
                return name
        path = {**self.env, **env}.get("PATH")
        installed = runtimes.to_choose_from(path)
        if self.current_runtimes.get(seat.name) in installed:
            return self.current_runtimes[seat.name]
        weights = {}
        for name in installed:
            candidate = seat._replace(runtime=name)
            if self.health(candidate, env).problems:
                continue
            weights[name] = avoid[self.family(candidate, env)]
            if not weights[name]:
                return name
        return min(weights, key=lambda name: weights[name], default=(installed or runtimes.AGENTS)[0])


def untrusted_error(seat: Seat, repo: Path) -> RigError:
    """Make the error for a CLI that has not been told to trust the repository."""
    problem = f"{seat.runtime} has not been told to trust {repo}."
    return RigError(
        f"{problem} If you trust it, add ", FieldName("trust"), ", which changes that one entry in its settings."
    )
