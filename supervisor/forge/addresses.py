"""Which server and which repository a git remote names."""

import re
from typing import NamedTuple

from supervisor.host.git.repository import Git
from supervisor.model.errors import BadInput

URL = r"(?P<scheme>https?|ssh|git)://(?:[^/]+@)?(?P<host>[\w.-]+|\[[\da-fA-F:]+\])(?P<port>:\d+)?/"
SCP = r"(?:[^/@:]+@)?(?P<ssh_host>[\w.-]+):(?!//)/?"
ADDRESS = rf"(?:{URL}|{SCP})(?P<folder>(?:[\w.~-]+/)*)(?P<name>[\w.-]+/[\w.-]+?)(?:\.git)?/?"


class Address(NamedTuple):
    url: str  # As the remote has it, with any password.
    host: str  # It may be an ssh alias.
    server: str  # Where its pages are. For a remote over ssh, that is a guess.
    name: str  # `owner/name`.


def locate(git: Git, remote: str) -> Address:
    for url in (git.configured(f"remote.{remote}.url") or "", git.call("remote", "get-url", "--", remote)[1]):
        address = parse(url)
        if address:
            return address
    raise BadInput(f"{git.path} has no remote {remote} on a forge. Add one with `git remote add`, or set land.push.")


def parse(url: str) -> Address | None:
    match = re.fullmatch(ADDRESS, url)
    if not match:
        return None
    host = (match["host"] or match["ssh_host"]).lower()
    if re.match(r"(ssh\.|www\.)?github\.com([-_][^.]*)?$", host):
        host = "github.com"
    server = f"https://{host}"
    if match["scheme"] in ("http", "https"):
        server = f"{match['scheme']}://{host}{match['port'] or ''}/{match['folder']}".rstrip("/")
    return Address(url, host, server, match["name"])
