"""Choosing a rig's forge, and logging in to it."""

from collections.abc import Mapping

from supervisor.context import Context
from supervisor.forge import addresses
from supervisor.forge.gitea.repository import Gitea
from supervisor.forge.github.repository import GitHub
from supervisor.forge.interface import Forge, ForgeMemory
from supervisor.host import secrets
from supervisor.host.git.repository import Git
from supervisor.host.home import Home
from supervisor.model.rigs import Rig
from supervisor.model.settings import Via
from supervisor.rules import forge_tokens


def forge_of(context: Context, rig: Rig, memory: ForgeMemory | None = None) -> Forge:
    """Return the forge of a rig that has been started. Keep one `memory` over many jobs, to heed the rate limit."""
    return connect(context.home, context.env(rig.name), rig, memory)


def connect(home: Home, env: Mapping[str, str], rig: Rig, memory: ForgeMemory | None = None) -> Forge:
    """Return the forge that has a rig's remote. It sends no request.

    For a rig that lands by itself, that is Gitea if `land.server` is set or the server has a token here.
    """
    rules = rig.rules
    address = addresses.locate(Git(rig.repo), rules.forge_remote)
    if rules.server:
        address = address._replace(server=rules.server)
    token = secrets.read(home.secrets).get(forge_tokens.secret_for(address.server), "")
    if rules.via == Via.GITEA or (rules.via == Via.LOCAL and (token or rules.server)):
        return Gitea(address, token, memory or ForgeMemory())
    return GitHub(address, env, memory or ForgeMemory())
