"""What is checked, and what the user is told, before a team starts."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from supervisor import runtimes
from supervisor.forge import readiness
from supervisor.host import notifier, ntfy, secrets
from supervisor.host.git.repository import Git
from supervisor.host.home import Home
from supervisor.model.errors import BadInput, RigError
from supervisor.model.rigs import Rig, RigKind
from supervisor.model.seats import Seat
from supervisor.model.settings import EVERY_WINDOW, Amount, StageKind
from supervisor.model.text import listed
from supervisor.rules import forge_tokens
from supervisor.rules.notifications import DESKTOP, NTFY, SHORTEST_TOPIC, public_topic
from supervisor.runtimes import deciders
from supervisor.seats import local_files
from supervisor.spec import shipped
from supervisor.spec.document import Document
from supervisor.spec.openrig import conversion
from supervisor.work import notifications

USUAL_WINDOWS = (EVERY_WINDOW, "5h", "7d")


def _check_copies(rig: Rig) -> list[str]:
    """Refuse files to copy that git does not ignore, and warn of those that are missing."""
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
    """Say in which file to set the check. A template takes it from the repository's rig.yaml."""
    is_template = rig.source.word in shipped.teams()
    path = Path(rig.repo, "rig.yaml") if is_template else Path(rig.source.word)
    if not path.is_file():
        return "Set `check:` in rig.yaml (rig init writes one)."
    if conversion.recognises(Document(path)):
        keys = f"`name: {rig.name}`, `extends: {path}` and `check: COMMAND`"
        return f"OpenRig's files have no key for one. Write a file with {keys}, and start that."
    return f"Set `check:` in {path}."


def warnings(rig: Rig, seats: Sequence[Seat]) -> list[str]:
    """List the settings of a team that will not do what the user may expect."""
    return [
        *_check_copies(rig),
        *_about_flow(rig, seats),
        *_about_budgets(rig, seats),
        *_about_steps(rig, seats),
        *_about_ignored_settings(seats),
        *_about_sandboxes(seats),
        *_about_git_identity(rig),
    ]


def _about_flow(rig: Rig, seats: Sequence[Seat]) -> Iterator[str]:
    stages = rig.rules.flows[rig.rules.flow]
    lands = stages[-1].kind == StageKind.LAND
    if lands and rig.rules.untested:
        yield f"There is no check, so rows will land untested. {_where_to_set_check(rig)}"
    elif lands and not rig.rules.check:
        waiting = "Until the project has tests, you are asked once before anything lands"
        yield f"There is no check. {waiting}. {_where_to_set_check(rig)}"
    roles = {seat.role for seat in seats if seat.is_agent}
    for stage in stages:
        if stage.role and stage.role not in roles:
            yield f"No seat has the role {stage.role}, so rows will wait at {stage.name}."


def _about_budgets(rig: Rig, seats: Sequence[Seat]) -> Iterator[str]:
    for unit, per_row, per_day in zip(Amount._fields, rig.rules.per_row, rig.rules.per_day, strict=True):
        uncounted = {seat.runtime for seat in seats if seat.is_agent and unit not in runtimes.of(seat).reports}
        if uncounted and (per_row or per_day):
            yield f"A budget in {unit} cannot count {listed(sorted(uncounted))}, which reports none."
    unwatched = {_with_mode(seat) for seat in seats if seat.is_agent and not runtimes.of(seat).reports_quota()}
    if unwatched and any(rig.rules.reserve.values()):
        yield f"`budget.reserve` cannot hold back {listed(sorted(unwatched))}, which reports no quota."
    unusual = [window for window, share in rig.rules.reserve.items() if share and window not in USUAL_WINDOWS]
    if unusual:
        yield f"`budget.reserve` keeps nothing of {listed(unusual)} unless a CLI reports it. Most report 5h and 7d."


def _with_mode(seat: Seat) -> str:
    return f"headless {seat.runtime}" if seat.spec.headless else seat.runtime


def _about_steps(rig: Rig, seats: Sequence[Seat]) -> Iterator[str]:
    most = rig.rules.max_rounds
    too_long = sorted({seat.local_name for seat in seats if len(seat.steps) > most + 1})
    if too_long:
        yield f"With review.max_rounds at {most}, you are asked before the last step of {listed(too_long)} is reached."


def _about_ignored_settings(seats: Sequence[Seat]) -> Iterator[str]:
    seats_by_setting = {
        "mcp": [seat for seat in seats if seat.spec.mcp],
        "effort": [seat for seat in seats if seat.spec.effort],
    }
    for key, with_setting in seats_by_setting.items():
        ignoring = {seat.runtime for seat in with_setting if key in runtimes.of(seat).lacks}
        if ignoring:
            yield f"`{key}` does nothing for {listed(sorted(ignoring))}, which has no such setting."


def _about_sandboxes(seats: Sequence[Seat]) -> Iterator[str]:
    exposed = list(dict.fromkeys(seat.local_name for seat in seats if seat.is_agent and not seat.spec.sandbox))
    if exposed and any(seat.spec.sandbox for seat in seats):
        yield f"With no sandbox, {listed(exposed, 4)} can run what sandboxed seats write. Put it under `defaults`."


def _about_git_identity(rig: Rig) -> Iterator[str]:
    if Git(rig.repo).identity():
        yield "git does not know who you are, so commits will be by `rig`. Set user.name and user.email."


def decider(env: Mapping[str, str], rig: Rig) -> Iterator[str]:
    """Warn if the rig has a decider that cannot be reached."""
    problem = deciders.problem(rig.rules.decider, env) if rig.rules.decider.runtime else None
    if problem:
        yield f"The decider cannot be reached, and merges will hold until it can: {problem}."


def destinations(home: Home, env: Mapping[str, str], rig: Rig) -> Iterator[str]:
    """Warn of places to notify that will not work. These are no errors, since a team can work without them."""
    for destination in rig.rules.notify.to:
        try:
            address = notifications.address(home, env, destination)
            if address != DESKTOP and not notifier.understood(address):
                raise RigError("apprise does not understand its address. Correct it")
            if 0 < len(public_topic(address)) < SHORTEST_TOPIC:
                yield "Whoever guesses your ntfy topic can read it. With `notify: ntfy`, rig makes one that is safe."
        except RigError as error:
            yield f"Nothing can be sent to {destination.partition('://')[0]}: {error}"
    if rig.rules.notify.answers:
        yield from _answering(home, env, rig)


def sources(home: Home, env: Mapping[str, str], rig: Rig) -> Iterator[str]:
    """Warn of the labels that the forge lacks, and of the secrets that a source's command would lack."""
    yield from readiness.about_labels(home, env, rig)
    known = {*env, *secrets.read(home.secrets)}
    for source in rig.rules.sources:
        for name in source.secrets:
            if name not in known:
                yield f"The source {source.name} cannot be read until you run: rig secret set {name}"


def _answering(home: Home, env: Mapping[str, str], rig: Rig) -> Iterator[str]:
    """Warn if `notify.answers` can have no effect, or if seats can read an address that lets them answer."""
    with_buttons = []
    for destination in rig.rules.notify.to:
        with suppress(RigError):
            if ntfy.is_address(notifications.address(home, env, destination)):
                with_buttons.append(destination)
    if not with_buttons:
        yield "notify.answers does nothing, since only ntfy has buttons. Add ntfy to notify.to."
    stored = secrets.read(home.secrets)
    if any(name not in stored and (name != NTFY or env.get(name)) for name in with_buttons):
        yield (
            "Seats can read your ntfy address in the team file or in a variable, and whoever reads that topic can "
            "answer your asks. Store it with `rig secret set NTFY_URL`, and put that name in notify.to."
        )


def forge(home: Home, env: Mapping[str, str], rig: Rig, seats: Sequence[Seat]) -> list[str]:
    """Refuse a team whose pull requests could not be landed, and return the warnings about one whose can."""
    for seat in seats:
        for name in seat.spec.secrets:
            if name.startswith(forge_tokens.PREFIX):
                problem = f"{name} is rig's own login to the forge, and {seat.local_name} may not have it"
                raise BadInput(f"{problem}. Store a token with fewer rights under another name.")
    return readiness.examine(home, env, rig) if rig.rules.via.is_forge and rig.kind == RigKind.TEAM else []


def independence(rig: Rig, seats: Sequence[Seat]) -> str:
    """Say by whom this team's changes will be reviewed."""
    if rig.rules.independence != "family":
        return "by a seat that did not write the change"
    builders = {seat.family for seat in seats if seat.role == "implementer"}
    reviewers = {seat.family for seat in seats if seat.role == "reviewer"}
    if builders and all(reviewers - {family} for family in builders):
        return "by a model of another family than the author's"
    return "by a seat that did not write the change; the team has no reviewer of another family"
