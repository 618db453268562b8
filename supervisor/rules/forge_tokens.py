"""Where a forge's token is kept, and that agents are not given it."""

from collections.abc import Collection, Mapping
from urllib.parse import urlsplit

from supervisor.model.settings import Via

PREFIX = "GITEA_TOKEN_"
# Where each forge's own tools look for a login.
VARIABLES = {
    Via.GITHUB: ("GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"),
    Via.GITEA: ("GITEA_TOKEN", "GITEA_SERVER_TOKEN", "FORGEJO_TOKEN"),
}


def secret_for(server: str) -> str:
    """Name the secret that holds a Gitea server's token.

    The name has the host and port in it, so no change to a remote or a team file can send the token elsewhere.
    """
    host = urlsplit(server).netloc.upper()
    return PREFIX + host.translate(str.maketrans({".": "_", ":": "_", "-": "__", "_": "___", "[": "", "]": ""}))


def withheld(env: Mapping[str, str], via: Via, given: Collection[str]) -> dict[str, str]:
    """Return an agent's environment without the login that rig lands with. `given` is what the team file sets."""
    names = VARIABLES.get(via, ())
    return {name: value for name, value in env.items() if name in given or name not in names}
