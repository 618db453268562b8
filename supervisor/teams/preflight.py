"""What is checked, and what the user is told, before a team starts."""

import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from supervisor import runtimes
from supervisor.host import notifier, secrets
from supervisor.host.git.repository import Git
from supervisor.host.home import Home
from supervisor.host.sandbox import walls
from supervisor.model.errors import BadInput, FieldName, RigError
from supervisor.model.rigs import Rig
from supervisor.model.seats import Seat
from supervisor.model.settings import Amount, StageKind, Via
from supervisor.model.text import listed
from supervisor.rules.notifications import DESKTOP, SHORTEST_TOPIC, public_topic
from supervisor.runtimes.results import Health
from supervisor.seats import local_files
from supervisor.spec import shipped
from supervisor.spec.document import Document
from supervisor.spec.openrig import conversion
from supervisor.work import notifications


class Inspector:
    """Asks each CLI once for each way that it is set up, however many seats use it."""

    def __init__(self, env: Mapping[str, str], repo: Path, existing: Sequence[Seat], vault: Path) -> None:
        self.env = env
        self.repo = repo
        self.vault = vault
        self.existing = {seat.name: seat.runtime for seat in existing}
        self.found: dict[object, Health] = {}

    def health(self, seat: Seat, env: Mapping[str, str]) -> Health:
        spec = seat.spec
        settings = (
            spec.args,
            spec.command[:1],
            spec.model,
            spec.effort,
            spec.secrets,
            spec.sandbox,
            spec.wrap[:1],
            spec.permissions,
        )
        key = (seat.runtime, settings, spec.headless, tuple(env.items()))
        if key not in self.found:
            whole = secrets.granted(self.vault, {**self.env, **env}, spec.secrets)
            try:
                found = runtimes.of(seat).check_health(whole, self.repo)
            except RigError as error:
                found = Health(problems=[str(error)])
            self.found[key] = found._replace(problems=[*found.problems, *self._obstacles(seat, whole)])
        return self.found[key]

    def problems(self, seats: Sequence[Seat], env: Mapping[str, Mapping[str, str]], *, trust: bool) -> list[str]:
        health = [(seat, self.health(seat, env[seat.name])) for seat in seats]
        found = [f"{problem}." for _, one in health for problem in one.problems]
        found += [str(distrust(seat, self.repo)) for seat, one in health if one.untrusted and not trust][:1]
        return list(dict.fromkeys(found))

    def untried(
        self, seats: Sequence[Seat], env: Mapping[str, Mapping[str, str]], tried: Mapping[str, Sequence[str]]
    ) -> list[str]:
        """Name the CLIs, with their versions, that `rig doctor --agents` has not passed here."""
        found = {(seat.runtime, self.health(seat, env[seat.name]).version) for seat in seats}
        return [
            f"{name} {version}" for name, version in sorted(found) if version and version not in tried.get(name, ())
        ]

    def _obstacles(self, seat: Seat, env: Mapping[str, str]) -> Iterator[str]:
        spec = seat.spec
        for name in sorted(set(spec.secrets) - set(secrets.read(self.vault))):
            yield f"There is no secret {name}. Store it: rig secret set {name}"
        if spec.sandbox and (problem := walls.problem(env)):
            yield problem
        if spec.wrap and "{" not in spec.wrap[0] and not shutil.which(spec.wrap[0], path=env.get("PATH")):
            yield f"wrap: {spec.wrap[0]} is not on the PATH. Install it, or correct the team file"
        for name, wanted in {"ask": spec.permissions == "ask", "headless": spec.headless}.items():
            if wanted and name in runtimes.of(seat).lacks:
                yield f"{seat.runtime} does not support `{name}`. Change that, or the seat's runtime"

    def family(self, seat: Seat, env: Mapping[str, str]) -> str:
        """A CLI with no family of its own is asked which model its settings choose."""
        neutral = seat.runtime in runtimes.AGENTS and not runtimes.BUILT_IN[seat.runtime].family
        model = seat.spec.model or (self.health(seat, env).model if neutral and not seat.family else None)
        return seat.family or runtimes.family(seat.runtime, model)

    def pick(self, seat: Seat, env: Mapping[str, str], avoid: Counter[str]) -> Seat:
        seat = seat._replace(runtime=self.choose(seat, env, avoid)) if seat.runtime == "auto" else seat
        return seat._replace(family=self.family(seat, env))

    def choose(self, seat: Seat, env: Mapping[str, str], avoid: Counter[str]) -> str:
        """A model's own CLI. Else a seat stays on the one that holds its conversation; else one that is logged in."""
        family = seat.family or runtimes.family("auto", seat.spec.model)
        for name in runtimes.AGENTS:
            if runtimes.BUILT_IN[name].family == family:
                return name
        installed = [name for name in runtimes.AGENTS if shutil.which(name, path={**self.env, **env}.get("PATH"))]
        if self.existing.get(seat.name) in installed:
            return self.existing[seat.name]
        working = {}
        for other in (seat._replace(runtime=name) for name in installed):
            if not self.health(other, env).problems:
                family = self.family(other, env)
                if not avoid[family]:
                    return other.runtime
                working[other.runtime] = avoid[family]
        return min(working, key=working.__getitem__, default=(installed or runtimes.AGENTS)[0])


def _check_copies(rig: Rig) -> list[str]:
    git = Git(rig.repo)
    names = local_files.copied_files(rig)
    exposed = [name for name in names[:200] if not git.ignores(name)]
    if exposed:
        raise BadInput(
            f"worktree.copy has {listed(exposed)}, which agents could commit. Add it to .gitignore, or leave it out."
        )
    absent = [
        pattern
        for pattern in rig.rules.copy
        if not local_files.copied_files(rig._replace(rules=rig.rules._replace(copy=(pattern,))))
    ]
    return [f"worktree.copy has {listed(absent)}, which is not in {rig.repo}."] if absent else []


def _where_to_set_check(rig: Rig) -> str:
    """A template takes it from the repository's rig.yaml."""
    template = rig.source.word in shipped.teams()
    path = Path(rig.repo, "rig.yaml") if template else Path(rig.source.word)
    if not path.is_file():
        return "Set `check:` in rig.yaml (rig init writes one)."
    if conversion.recognises(Document(path)):
        keys = f"`name: {rig.name}`, `extends: {path}` and `check: COMMAND`"
        return f"OpenRig's files have no key for one. Write a file with {keys}, and start that."
    return f"Set `check:` in {path}."


def warnings(rig: Rig, seats: Sequence[Seat]) -> list[str]:
    found = _check_copies(rig)
    stages = rig.rules.flows[rig.rules.flow]
    if rig.rules.untested and stages[-1].kind == StageKind.LAND:
        found.append(f"There is no check, so rows will land untested. {_where_to_set_check(rig)}")
    elif not rig.rules.check and stages[-1].kind == StageKind.LAND:
        waiting = "Until the project has tests, you are asked once before anything lands"
        found.append(f"There is no check. {waiting}. {_where_to_set_check(rig)}")
    roles = {seat.role for seat in seats if seat.is_agent}
    for stage in stages:
        if stage.role and stage.role not in roles:
            found.append(f"No seat has the role {stage.role}, so rows will wait at {stage.name}.")
    for unit in Amount._fields:
        blind = {seat.runtime for seat in seats if seat.is_agent and unit not in runtimes.of(seat).reports}
        if blind and (getattr(rig.rules.per_row, unit) or getattr(rig.rules.per_day, unit)):
            found.append(f"A budget in {unit} cannot count {listed(sorted(blind))}, which reports none.")
    for key in ("mcp", "effort"):
        without = {seat.runtime for seat in seats if getattr(seat.spec, key) and key in runtimes.of(seat).lacks}
        if without:
            found.append(f"`{key}` does nothing for {listed(sorted(without))}, which has no such setting.")
    exposed = [seat.local_name for seat in seats if seat.is_agent and not seat.spec.sandbox]
    if exposed and any(seat.spec.sandbox for seat in seats):
        found.append(
            f"With no sandbox, {listed(exposed, 4)} can run what sandboxed seats write. Put it under `defaults`."
        )
    if Git(rig.repo).identity():
        found.append("git does not know who you are, so commits will be by `rig`. Set user.name and user.email.")
    return found


def destinations(home: Home, env: Mapping[str, str], rig: Rig) -> Iterator[str]:
    """Warnings, since a team can work without them."""
    for word in rig.rules.notify.to:
        try:
            address = notifications.address(home, env, word)
            if address != DESKTOP and not notifier.understood(address):
                raise RigError("apprise does not understand its address. Correct it")
            if 0 < len(public_topic(address)) < SHORTEST_TOPIC:
                yield "Whoever guesses your ntfy topic can read it. With `notify: ntfy`, rig makes one that is safe."
        except RigError as error:
            yield f"Nothing can be sent to {word.partition('://')[0]}: {error}"


def github(env: Mapping[str, str], rig: Rig) -> Iterator[str]:
    """A remote that is on no server is an error. Anything else may pass, and a team can build meanwhile."""
    if rig.rules.via == Via.GITHUB and rig.rules.push:
        from supervisor.github.client import GitHubError
        from supervisor.github.repository import Repository

        hub = Repository(Git(rig.repo), rig.rules.push, env)
        try:
            if not hub.may_push():
                yield f"gh's login may not write to {hub.name}, so rows will wait at land. See: gh auth status"
        except GitHubError as error:
            yield f"Rows will wait at land until this is mended: {error}"


def independence(rig: Rig, seats: Sequence[Seat]) -> str:
    builders, reviewers = ({seat.family for seat in seats if seat.role == role} for role in ("implementer", "reviewer"))
    if rig.rules.independence == "family" and builders and all(reviewers - {family} for family in builders):
        return "by a model of another family than the author's"
    only = "; the team has no reviewer of another family" * (rig.rules.independence == "family")
    return f"by a seat that did not write the change{only}"


def distrust(seat: Seat, repo: Path) -> RigError:
    problem = f"{seat.runtime} has not been told to trust {repo}."
    return RigError(
        f"{problem} If you trust it, add ", FieldName("trust"), ", which changes that one entry in its settings."
    )
