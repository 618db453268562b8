"""Finding out, before a team starts, what would stop its first pull request at the last step."""

from collections.abc import Iterator, Mapping
from urllib.parse import urlsplit

from supervisor.forge.connecting import connect
from supervisor.forge.interface import Forge, ForgeError
from supervisor.host.git import pushing, signing
from supervisor.host.git.repository import Git
from supervisor.host.home import Home
from supervisor.model.errors import RigError
from supervisor.model.forge import MergeMethod, Policy
from supervisor.model.rigs import Rig
from supervisor.model.settings import RigSettings, Via
from supervisor.model.text import suggest
from supervisor.rules import pull_requests
from supervisor.work.transitions import usual_flow


def merge_method(rules: RigSettings, policy: Policy) -> MergeMethod:
    """Return the team's strategy if the repository allows it, and otherwise the nearest that it does."""
    for method in (MergeMethod(rules.strategy), *MergeMethod):
        if method in policy.methods:
            return method
    raise RigError("The repository allows no merge commit, squash or rebase. Allow one, or turn land.auto_merge off")


def examine(home: Home, env: Mapping[str, str], rig: Rig) -> list[str]:
    """Return warnings about a rig's forge, and raise for what cannot work.

    A forge that cannot be reached is only a warning, since that may pass, and a team can build meanwhile.
    """
    forge = connect(home, env, rig)
    try:
        forge.require_usable(rig.rules.trunk, to_merge=rig.rules.auto_merge)
        return [*_about_merging(forge, rig), *forge.warnings(rig.rules.trunk), *_about_remote(forge, env, rig)]
    except ForgeError as error:
        if error.code == 404:
            missing = f"{forge.address.server} has no {forge.name} with a branch {rig.rules.trunk}"
            advice = "Check the remote and the login, and push the trunk"
            raise RigError(f"{missing}, or hides it from this login. {advice}") from None
        if error.is_refusal:
            raise RigError(str(error)) from None
        return [f"Rows will wait at land until this is fixed: {error}"]


def about_labels(home: Home, env: Mapping[str, str], rig: Rig) -> Iterator[str]:
    """Warn of each source whose label the forge does not have, since that looks just like having no work."""
    sources = [source for source in rig.rules.sources if source.label]
    if not sources:
        return
    try:
        forge = connect(home, env, rig)
        known = {" ".join(label.split()).casefold() for label in forge.labels()}
        for source in sources:
            # On Gitea an issue may have a label of the organisation's, which the repository does not list.
            if source.label.casefold() not in known and not forge.issues(source.label):
                problem = f"No label {source.label} was found in {forge.current_name()}, so its source lists nothing"
                yield f"{problem}. {suggest(source.label, known)} Make the label, or correct `sources`."
    except RigError as error:
        yield f"No issue becomes a row until this is fixed: {error}"


def _about_merging(forge: Forge, rig: Rig) -> Iterator[str]:
    rules = rig.rules
    policy = forge.policy(rules.trunk)
    if rules.auto_merge and not policy.may_merge:
        problem = f"The protection of {rules.trunk} does not let this login merge"
        raise RigError(f"{problem}. Allow it there, or turn land.auto_merge off")
    if policy.has_queue:
        yield f"{rules.trunk} has a merge queue, which decides how pull requests are merged and writes their messages."
    elif rules.auto_merge:
        method = merge_method(rules, policy)
        if method != MergeMethod(rules.strategy):
            yield f"{forge.current_name()} does not allow land.strategy: {rules.strategy}, so rig will use {method}."
    if policy.needs_signatures and not signing.is_on(Git(rig.repo)):
        yield f"{rules.trunk} takes only signed commits, and git here signs none. Set commit.gpgsign."
    ours = {"gate", *(stage.name for stage in rules.flows[usual_flow(rules)])}
    for name in sorted(forge.required(rules.trunk, Git(rig.repo).commit(rules.tip_of(rules.trunk)) or rules.trunk)):
        gate = name.removeprefix(pull_requests.OUR_CONTEXT)
        if gate != name and "*" not in gate and gate not in ours.intersection(pull_requests.GATES_WITH_STATUS):
            problem = f"The protection of {rules.trunk} requires the status {name}, which the team's flow never sets"
            raise RigError(f"{problem}. Require {pull_requests.OUR_GATE} there instead")


def _about_remote(forge: Forge, env: Mapping[str, str], rig: Rig) -> Iterator[str]:
    remote = rig.rules.forge_remote
    if forge.current_name().lower() != forge.name.lower():
        yield f"{forge.name} is now {forge.current_name()}, and rig uses that name. Update the URL of {remote}."
    server = urlsplit(forge.address.server)
    if forge.via == Via.GITEA and server.scheme == "http" and server.hostname not in ("localhost", "127.0.0.1", "::1"):
        yield f"The token goes to {server.netloc} unencrypted. If it has an https address, set land.server to that."
    problem = pushing.problem(Git(rig.repo), remote, rig.rules.trunk, env)
    if problem:
        yield f"git cannot push to {remote}, so rows will wait at land: {problem}"
