"""Recording verdicts, with copies of their files."""

import os
import stat
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from supervisor.context import Context
from supervisor.model.errors import BadInput
from supervisor.model.examinations import Examination
from supervisor.model.names import SUPERVISOR
from supervisor.model.proofs import Proof, ProofKind
from supervisor.model.rows import Row
from supervisor.model.text import listed
from supervisor.seats import attachments
from supervisor.store.store import Store

if TYPE_CHECKING:
    from supervisor.rules.checks import Run

MAX_FILES = 20
MAX_FILE = 25 << 20
NO_TESTS = Examination()


def add(
    store: Store,
    row: Row,
    kind: str,
    passed: bool,
    commit: str,
    summary: str,
    *,
    by: str = SUPERVISOR,
    family: str | None = None,
    code: str | None = None,
    attached: Sequence[str] = (),
    examination: Examination = NO_TESTS,
) -> Proof:
    """Store and log a proof about one commit of a row."""
    with store.transaction():
        proof = store.proofs.add(
            Proof(row.id, kind, passed, commit, by, family, summary, time.time(), 0, code, tuple(attached), examination)
        )
        store.log("proof.added", row, by, proof=proof.id, kind=kind, passed=passed, commit=commit)
    return proof


def add_passes(store: Store, row: Row, commit: str, run: "Run") -> None:
    """Record that the check and the row's own commands have passed on a merged commit, unless that is on record."""
    recorded = {
        (proof.kind, proof.code) for proof in store.proofs.of(row.id) if proof.commit == commit and proof.passed
    }
    if run.check and (ProofKind.CHECK, run.check) not in recorded:
        add(store, row, ProofKind.CHECK, True, commit, run.output, code=run.check)
    commands = "\n".join(row.verify)
    if row.verify and set(row.verify).issubset(run.verified) and (ProofKind.VERIFY_COMMANDS, commands) not in recorded:
        add(store, row, ProofKind.VERIFY_COMMANDS, True, commit, f"passed: {listed(row.verify)}", code=commands)


def copy_in(context: Context, rig: str, paths: Sequence[str | Path]) -> list[str]:
    """Keep a proof's files, and return what to call them."""
    if len(paths) > MAX_FILES:
        raise BadInput(f"A proof takes at most {MAX_FILES} files.")
    contents = [_read(Path(path)) for path in paths]
    return [attachments.keep(context, rig, Path(path).name, data) for path, data in zip(paths, contents, strict=True)]


def paths(context: Context, rig: str, proof: Proof) -> list[Path]:
    return [attachments.path_of(context, rig, name) for name in proof.files]


def _read(path: Path) -> bytes:
    try:
        status = os.stat(path)
        if stat.S_ISREG(status.st_mode) and status.st_size <= MAX_FILE:
            return path.read_bytes()
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from None
    raise BadInput(f"{path} is not a plain file of at most {MAX_FILE >> 20} MiB. Attach a smaller one.")
