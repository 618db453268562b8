"""Screening commits for secrets and other findings before they are submitted, landed or pushed."""

import base64
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from urllib.parse import quote

from supervisor.commit_checks import judge
from supervisor.commit_checks.case import Case
from supervisor.context import Context
from supervisor.host import files, scanner, secrets
from supervisor.host.git.repository import Git
from supervisor.model.errors import RigError
from supervisor.model.findings import Passed, Screening
from supervisor.model.gates import GateName
from supervisor.model.rigs import Rig
from supervisor.model.rows import MissionPart, Row
from supervisor.model.seats import Seat
from supervisor.rules import contents, gate, masking
from supervisor.seats import local_files

MOST_COPIES = 200
LARGEST_COPY = 1 << 18


class Refused(RigError):
    """The commits have findings, and nobody has waived them."""


def case_of(context: Context, rig: Rig, row: Row | None, head: str) -> Case:
    """Gather all that is needed to judge a head against its base as it is now."""
    base = row.base if row else rig.rules.trunk
    copied = local_files.copied_files(rig)
    git = Git(rig.repo)
    is_catch_up = row is not None and row.part == MissionPart.CATCH_UP
    return Case(
        repo=rig.repo,
        rules=rig.rules,
        base=base,
        tip=git.tip(rig.rules.tip_of(base)),
        head=head,
        fork=row.landing.fork if row else None,
        branch=row.branch if row else None,
        secrets=_with_encodings(_secret_values(context, rig, copied)),
        copied=frozenset(copied),
        env=context.env(rig.name),
        home=context.home.root,
        upstream=(git.tip(rig.rules.tip_of(rig.rules.trunk)),) if is_catch_up else (),
    )


def screen(context: Context, rig: Rig, row: Row, head: str) -> Screening:
    """Judge the commits that a row's head would bring to its base."""
    return judge.judge(case_of(context, rig, row, head))


def admit(context: Context, row: Row | None, head: str, result: Screening) -> Passed:
    """Let a commit pass if it has no findings, or if the user has waived them. Otherwise raise Refused."""
    if not result.findings or (row and gate.overridden(context.store.proofs.of(row.id), GateName.HISTORY, head)):
        return Passed(head)
    waiver = f"rig gate {row.id} --override history --reason WHY" if row else "rig ask"
    raise Refused(f"{result.repair}\nThen run rig done again. Only if it has to be as it is: {waiver}")


def without_secrets(context: Context, rig: Rig, text: str) -> str:
    """Mask the secrets in an agent's words that go into a commit of rig's own, or into a pull request."""
    return secrets_mask(context, rig, text)(text)


def secrets_mask(context: Context, rig: Rig, text: str) -> Callable[[str], str]:
    """Make the function that masks any part of such a text, so that the parts need not each be scanned."""
    known = _secret_values(context, rig, local_files.copied_files(rig))
    values = [*known, *_keys_in(context, text)]
    return lambda part: _replace_all(part, values)


def output_mask(context: Context, rig: Rig, seat: Seat) -> Callable[[str], str]:
    """Make the function that masks what a seat's commands print.

    It also hides the seat's own keys, and those in any file that is copied into worktrees.
    """
    copied = local_files.copied_files(rig)
    known = _secrets_of_seat(context, rig, seat, copied)
    random_runs: set[str] = set()
    settings: set[tuple[str, str]] = set()
    for name, text in _texts(rig, copied):
        random_runs.update(contents.random_runs(text))
        if "env" in Path(name).name.lower():
            settings |= {(key, "".join(value)) for key, *value in re.findall(contents.SETTING, text) if any(value)}
    # A value such as `postgres` is hidden only beside its name, as it is an ordinary word too.
    patterns = [
        re.compile(rf"""(\b{re.escape(key)}["']?\s*[=:]\s*["']?){re.escape(value)}(?!\w)""") for key, value in settings
    ]

    def mask(text: str) -> str:
        text = contents.PRIVATE_KEY.sub("*", context.store.mask(text))
        keys = _keys_in(context, text)
        for pattern in patterns:
            text = pattern.sub(r"\1*", text)
        text = _replace_all(text, sorted({*known, *keys}, key=len, reverse=True))
        return masking.without_runs(masking.by_position(text), random_runs)

    return mask


def _secrets_of_seat(context: Context, rig: Rig, seat: Seat, copied: Sequence[str]) -> set[str]:
    """Gather the rig's secrets and those in a seat's environment. One of several lines counts in parts too."""
    values = set(_secret_values(context, rig, copied))
    for name, value in context.env(rig.name, seat.name).items():
        if name != "PWD" and ("://" in value or re.search(contents.CREDENTIAL, name)):
            values.update(contents.secrets_in_setting(name, value))
    for value in list(values):
        if "\n" in value or "\\n" in value:
            values.update(contents.random_runs(value))
    return values


def _keys_in(context: Context, text: str) -> list[str]:
    return [key for _, key in scanner.keys_in(text.encode(errors="replace"), context.home.root / "scanner")]


def _replace_all(text: str, values: Sequence[str]) -> str:
    for value in values:
        if len(value) >= contents.SHORTEST_SECRET:
            text = text.replace(value, "*")
    return text


def _with_encodings(values: Mapping[str, str]) -> dict[str, str]:
    """Add each value as a Kubernetes secret or a URL would have it."""
    with_encodings = dict(values)
    for value, what in values.items():
        plain = value.encode(errors="replace")
        whole_groups = plain[: len(plain) // 3 * 3]  # The last one depends on what follows, such as a newline.
        if len(whole_groups) >= contents.SHORTEST_SECRET:
            with_encodings.setdefault(base64.b64encode(whole_groups).decode(), f"{what}, in base64")
            with_encodings.setdefault(quote(plain, safe=""), what)
    return with_encodings


def _given_credentials(context: Context, rig: Rig) -> Iterator[tuple[str, str]]:
    """Yield the name and value of each setting of the team file that is surely a credential."""
    settings = set(rig.rules.vars.items())
    for seat in context.store.seats.all(rig.name):
        for server in seat.spec.mcp.values():
            settings.update(server.env.items())
        settings.update((option.lstrip("-").replace("-", "_"), value) for option, value in pairwise(seat.spec.args))
    settings.update(context.given_variables(rig.name))
    for name, value in settings:
        if masking.names_credential(name) and not value.startswith(("-", "{")):
            yield from ((name, secret) for secret in contents.secrets_in_setting(name, value))


def _secret_values(context: Context, rig: Rig, copied: Sequence[str]) -> Mapping[str, str]:
    """Return each known secret with what it is: rig's own, and those in the team file or in a copied file."""
    values = {value: f"the value of {name} from the team file" for name, value in _given_credentials(context, rig)}
    for name, text in _texts(rig, copied):
        values |= {value: f"the value of {key} from {name}" for key, value in contents.secret_settings(text)}
    stored = secrets.read(context.home.secrets)
    return values | {value: f"the value of the secret {name}" for name, value in stored.items() if value}


def _texts(rig: Rig, copied: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield the name and the end of each copied text file. Those named like `.env` come first."""
    for name in sorted(copied, key=lambda name: "env" not in name.lower())[:MOST_COPIES]:
        data = contents.searchable(files.last_bytes(Path(rig.repo, name), LARGEST_COPY))
        if contents.is_text(data):
            yield name, data.decode("utf-8-sig", errors="replace")
