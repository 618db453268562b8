"""The door that commits go through before they are handed in, landed or pushed."""

import base64
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from urllib.parse import quote

from supervisor.context import Context
from supervisor.history import judge
from supervisor.history.case import Case
from supervisor.host import files, scanner, secrets
from supervisor.host.git.repository import Git
from supervisor.model.errors import RigError
from supervisor.model.findings import Passed, Screening
from supervisor.model.gates import GateName
from supervisor.model.rigs import Rig
from supervisor.model.rows import Part, Row
from supervisor.model.seats import Seat
from supervisor.rules import contents, gate, masking
from supervisor.seats import local_files

MOST_COPIES = 200
LARGEST_COPY = 1 << 18


class Refused(RigError):
    """The commits have findings, and nobody has waived them."""


def case_of(context: Context, rig: Rig, row: Row | None, head: str) -> Case:
    """A head against the trunk as it is now."""
    base = row.base if row else rig.rules.trunk
    copied = local_files.copied_files(rig)
    return Case(
        repo=rig.repo,
        rules=rig.rules,
        base=base,
        tip=Git(rig.repo).tip(rig.rules.tip_of(base)),
        head=head,
        fork=row.landing.fork if row else None,
        branch=row.branch if row else None,
        secrets=_with_encodings(_secret_values(context, rig, copied)),
        copied=frozenset(copied),
        env=context.env(rig.name),
        home=context.home.root,
        upstream=(Git(rig.repo).tip(rig.rules.tip_of(rig.rules.trunk)),) if row and row.part == Part.CATCH_UP else (),
    )


def screen(context: Context, rig: Rig, row: Row, head: str) -> Screening:
    return judge.judge(case_of(context, rig, row, head))


def admit(context: Context, row: Row | None, head: str, found: Screening) -> Passed:
    """Raises unless there are no findings, or the user has waived them for this commit."""
    if not found.findings or (row and gate.overridden(context.store.proofs.of(row.id), GateName.HISTORY, head)):
        return Passed(head)
    waiver = f"rig gate {row.id} --override history --reason WHY" if row else "rig ask"
    raise Refused(f"{found.repair}\nThen run rig done again. Only if it has to be as it is: {waiver}")


def without_secrets(context: Context, rig: Rig, text: str) -> str:
    """For an agent's words that go into a commit of rig's own, or a pull request."""
    known = _secret_values(context, rig, local_files.copied_files(rig))
    keys = [key for _, key in scanner.keys_in(text.encode(errors="replace"), context.home.root / "scanner")]
    for value in (*known, *keys):
        if len(value) >= contents.SHORTEST_SECRET:
            text = text.replace(value, "*")
    return text


def output_mask(context: Context, rig: Rig, seat: Seat) -> Callable[[str], str]:
    """For what a seat's commands print. It also hides the seat's own keys, and those in any file that is copied."""
    copied = local_files.copied_files(rig)
    known = set(_secret_values(context, rig, copied))
    for name, value in context.env(rig.name, seat.name).items():
        if name != "PWD" and ("://" in value or re.search(contents.CREDENTIAL, name)):
            known.update(contents.secrets_in_setting(name, value))
    known |= {run for value in known if "\n" in value or "\\n" in value for run in contents.random_runs(value)}
    # A value such as `postgres` is hidden only beside its name, as it is an ordinary word too.
    names = set()
    runs: set[str] = set()
    for name, text in _texts(rig, copied):
        runs.update(contents.random_runs(text))
        if "env" in Path(name).name.lower():
            names |= {(key, "".join(value)) for key, *value in re.findall(contents.SETTING, text) if any(value)}
    settings = [
        re.compile(rf"""(\b{re.escape(key)}["']?\s*[=:]\s*["']?){re.escape(value)}(?!\w)""") for key, value in names
    ]

    def mask(text: str) -> str:
        text = contents.PRIVATE_KEY.sub("*", context.store.mask(text))
        keys = [key for _, key in scanner.keys_in(text.encode(errors="replace"), context.home.root / "scanner")]
        for setting in settings:
            text = setting.sub(r"\1*", text)
        for value in sorted({*known, *keys}, key=len, reverse=True):
            if len(value) >= contents.SHORTEST_SECRET:
                text = text.replace(value, "*")
        return masking.without_runs(masking.by_position(text), runs)

    return mask


def _with_encodings(values: Mapping[str, str]) -> dict[str, str]:
    """Add each as a Kubernetes secret or an address would have it."""
    found = dict(values)
    for value, what in values.items():
        plain = value.encode(errors="replace")
        whole_groups = plain[: len(plain) // 3 * 3]  # The last one depends on what follows, such as a newline.
        if len(whole_groups) >= contents.SHORTEST_SECRET:
            found.setdefault(base64.b64encode(whole_groups).decode(), f"{what}, in base64")
            found.setdefault(quote(plain, safe=""), what)
    return found


def _given_credentials(context: Context, rig: Rig) -> Iterator[tuple[str, str]]:
    """Name those that the team file gives its seats, and that are surely credentials."""
    settings = set(rig.rules.vars.items())
    for seat in context.store.seats.all(rig.name):
        settings.update(pair for server in seat.spec.mcp.values() for pair in server.env.items())
        settings.update((option.lstrip("-").replace("-", "_"), value) for option, value in pairwise(seat.spec.args))
    settings.update(context.given_variables(rig.name))
    for name, value in settings:
        if masking.names_credential(name) and not value.startswith(("-", "{")):
            yield from ((name, secret) for secret in contents.secrets_in_setting(name, value))


def _secret_values(context: Context, rig: Rig, copied: Sequence[str]) -> Mapping[str, str]:
    """rig's secrets, and the secret-looking settings of the team file and of what is copied into worktrees."""
    values = {value: f"the value of {name} from the team file" for name, value in _given_credentials(context, rig)}
    for name, text in _texts(rig, copied):
        values |= {value: f"the value of {key} from {name}" for key, value in contents.secret_settings(text)}
    stored = secrets.read(context.home.secrets)
    return values | {value: f"the value of the secret {name}" for name, value in stored.items() if value}


def _texts(rig: Rig, copied: Sequence[str]) -> Iterator[tuple[str, str]]:
    for name in sorted(copied, key=lambda name: "env" not in name.lower())[:MOST_COPIES]:
        data = contents.searchable(files.last_bytes(Path(rig.repo, name), LARGEST_COPY))
        if contents.is_text(data):
            yield name, data.decode("utf-8-sig", errors="replace")
