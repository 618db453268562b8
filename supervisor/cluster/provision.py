"""Setting this host up for a rig that was started on another: a clone, an environment, and its own logins."""

from pathlib import Path

from supervisor import runtimes
from supervisor.context import Context
from supervisor.host import files
from supervisor.host.daemon import Machine
from supervisor.host.git import remotes
from supervisor.host.git.repository import Git
from supervisor.landing.trunk import Trunk
from supervisor.model.errors import RigError
from supervisor.model.rigs import Rig
from supervisor.model.seats import Seat
from supervisor.seats import environment, workspace
from supervisor.teams import withholding


def set_up_rig(context: Context, name: str) -> Rig:
    with files.locked(context.home.root / "clones.lock"):
        rig = context.rig(name)
        machine = Machine.load(context.home)
        if not machine or not context.member:
            raise RigError(f"{context.home.machine} is missing. On {context.host}, run: rig host join")
        if not context.home.environment(name).exists():
            environment.save(context.home, name, machine.env, {})
        if not context.has_clone(rig):
            remote = rig.rules.push or ""
            own = (path for path in context.member.clones if Path(path, ".git").exists())
            path = next(
                (path for path in own if remotes.leads_to(Git(path), remote, rig.rules.url)),
                str(context.home.clone(name)),
            )
            if not Path(path, ".git").exists():
                remotes.clone(rig.rules.url, Path(path), remote, rig.rules.trunk)
            if not remotes.leads_to(Git(path), remote, rig.rules.url):
                raise RigError(f"{path} is a clone of another repository than {rig.rules.url}. Move it aside")
            workspace.fresh_tip(rig._replace(repo=path), rig.rules.trunk)
            with context.store.transaction():
                context.store.rigs.update(rig, clones=context.rig(name).clones | {context.host: path})
                context.store.log("host.cloned", rig, host=context.host, path=path)
        _recover(context, context.rig(name), None)
        return context.rig(name)


def _recover(context: Context, rig: Rig, seat: Seat | None) -> None:
    if not withholding.is_whole(rig, seat):
        trunk = Trunk(context, rig, rig.rules.trunk)
        trunk.tip()
        trunk.follow()
        withholding.recover(context, rig, seat)


def prepare_launch(context: Context, seat: Seat) -> None:
    """Before a launch. On the host that ran `rig up`, that has done all this for the seats that it knew."""
    from supervisor.teams import preflight, resolve

    rig = set_up_rig(context, seat.rig)
    _recover(context, rig, context.seat(seat.name))
    seat = context.seat(seat.name)
    own = context.own_variables(seat)
    if resolve.digest(own) != seat.spec.env_digest:
        trunk = Trunk(context, rig, rig.rules.trunk)
        trunk.tip()
        trunk.follow()
        own = resolve.variables(rig, seat) if seat.spec.env_digest else {}
        if resolve.digest(own) != seat.spec.env_digest:
            advice = f"Push the team file, or correct that copy. Then: rig launch {seat.name}"
            raise RigError(f"its `env` in {seat.host}:{rig.source.word} differs from that of `rig up`. {advice}")
        with files.locked(context.home.root / "clones.lock"):
            others = {other.name: context.own_variables(other) for other in context.store.seats.all(rig.name)}
            environment.save(context.home, rig.name, context.env(rig.name), others | {seat.name: own})
    if rig.origin != context.host:
        inspector = preflight.Inspector(context.env(rig.name), Path(rig.repo), [], context.home.secrets)
        trust = bool(context.member and context.member.trust)
        problems = inspector.problems([seat], {seat.name: own}, trust=trust)
        if problems:
            advice = f"Then run `rig host join` there, and: rig launch {seat.name}"
            raise RigError("\n".join([f"on {context.host}: {problems[0]}", *problems[1:], advice]))
        if inspector.health(seat, own).untrusted:
            runtimes.of(seat).trust(context.env(rig.name, seat.name), Path(rig.repo))
