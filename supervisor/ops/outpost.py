"""Setting this host up for a rig that was started on another: a clone, an environment, and its own logins."""

from pathlib import Path

from supervisor import runtimes
from supervisor.host import files
from supervisor.host.daemon import Machine
from supervisor.host.git import Git
from supervisor.landing.trunk import Trunk
from supervisor.model.errors import RigError
from supervisor.model.records import Rig, Seat
from supervisor.ops import withholding
from supervisor.seats import environment, workspace
from supervisor.seats.site import Site


def settle(site: Site, name: str) -> Rig:
    with files.locked(site.home.root / "clones.lock"):
        rig, machine = site.rig(name), Machine.load(site.home)
        if not machine or not site.member:
            raise RigError(f"{site.home.machine} is missing. On {site.host}, run: rig host join")
        if not site.home.environment(name).exists():
            environment.save(site.home, name, machine.env, {})
        if not site.has_clone(rig):
            remote = rig.rules.push or ""
            own = (path for path in site.member.clones if Path(path, ".git").exists())
            path = next(
                (path for path in own if Git(path).same_remote(remote, rig.rules.url)), str(site.home.clone(name))
            )
            if not Path(path, ".git").exists():
                Git.clone(rig.rules.url, Path(path), remote, rig.rules.trunk)
            if not Git(path).same_remote(remote, rig.rules.url):
                raise RigError(f"{path} is a clone of another repository than {rig.rules.url}. Move it aside")
            workspace.fresh_tip(rig._replace(repo=path), rig.rules.trunk)
            with site.store.transaction():
                site.store.rigs.update(rig, clones=site.rig(name).clones | {site.host: path})
                site.store.log("host.cloned", rig, host=site.host, path=path)
        _recover(site, site.rig(name), None)
        return site.rig(name)


def _recover(site: Site, rig: Rig, seat: Seat | None) -> None:
    if not withholding.is_whole(rig, seat):
        (trunk := Trunk(site, rig, rig.rules.trunk)).tip()
        trunk.follow()
        withholding.recover(site, rig, seat)


def prepare(site: Site, seat: Seat) -> None:
    """Before a launch. On the host that ran `rig up`, that has done all this for the seats that it knew."""
    from supervisor.ops import blueprint, preflight

    rig = settle(site, seat.rig)
    _recover(site, rig, site.seat(seat.name))
    seat = site.seat(seat.name)
    own = site.own_variables(seat)
    if blueprint.digest(own) != seat.spec.env_digest:
        (trunk := Trunk(site, rig, rig.rules.trunk)).tip()
        trunk.follow()
        own = blueprint.variables(rig, seat) if seat.spec.env_digest else {}
        if blueprint.digest(own) != seat.spec.env_digest:
            advice = f"Push the team file, or correct that copy. Then: rig launch {seat.name}"
            raise RigError(f"its `env` in {seat.host}:{rig.source.word} differs from that of `rig up`. {advice}")
        with files.locked(site.home.root / "clones.lock"):
            others = {other.name: site.own_variables(other) for other in site.store.seats.all(rig.name)}
            environment.save(site.home, rig.name, site.env(rig.name), others | {seat.name: own})
    if rig.origin != site.host:
        inspector = preflight.Inspector(site.env(rig.name), Path(rig.repo), [], site.home.secrets)
        trust = bool(site.member and site.member.trust)
        if problems := inspector.problems([seat], {seat.name: own}, trust=trust):
            advice = f"Then run `rig host join` there, and: rig launch {seat.name}"
            raise RigError("\n".join([f"on {site.host}: {problems[0]}", *problems[1:], advice]))
        if inspector.health(seat, own).untrusted:
            runtimes.of(seat).trust(site.env(rig.name, seat.name), Path(rig.repo))
