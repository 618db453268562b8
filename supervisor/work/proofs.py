"""Recording verdicts, with copies of their files."""

import os
import stat
import time
from collections.abc import Sequence
from pathlib import Path

from supervisor.host import files
from supervisor.model.errors import BadInput
from supervisor.model.records import SUPERVISOR, Proof, Row
from supervisor.seats.site import Site
from supervisor.store.tables import Store

MAX_FILES = 20
MAX_FILE = 25 << 20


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
) -> Proof:
    with store.transaction():
        proof = store.proofs.add(
            Proof(row.id, kind, passed, commit, by, family, summary, time.time(), 0, code, tuple(attached))
        )
        store.log("proof.added", row, by, proof=proof.id, kind=kind, passed=passed, commit=commit)
    return proof


def copy_in(site: Site, rig: str, paths: Sequence[str | Path]) -> list[str]:
    """Returns their names under the rig's proofs folder. A folder is named for its content, so none is overwritten."""
    import hashlib  # Late, as `rig next` comes through this module.

    if len(paths) > MAX_FILES:
        raise BadInput(f"A proof takes at most {MAX_FILES} files.")
    texts = [read(Path(path)).decode(errors="surrogateescape") for path in paths]
    contents = [site.store.mask(text).encode(errors="surrogateescape") for text in texts]
    names = [
        f"{hashlib.sha256(data).hexdigest()[:20]}/{Path(path).name}" for path, data in zip(paths, contents, strict=True)
    ]
    for name, data in zip(names, contents, strict=True):
        files.write(site.home.proofs(rig) / name, data, 0o400)
        if site.url:
            site.store.files.keep(rig, name, data)
    return names


def paths(site: Site, rig: str, proof: Proof) -> list[Path]:
    """Those that were attached on another host, or that came with a backup, are taken from the store."""
    found = [site.home.proofs(rig) / name for name in proof.files]
    for name, path in zip(proof.files, found, strict=True):
        if not path.exists() and ".." not in Path(name).parts and (kept := site.store.files.find(rig, name)):
            files.write(path, kept.content, 0o400)
    return found


def read(path: Path) -> bytes:
    try:
        status = os.stat(path)
        if stat.S_ISREG(status.st_mode) and status.st_size <= MAX_FILE:
            return path.read_bytes()
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from None
    raise BadInput(f"{path} is not a plain file of at most {MAX_FILE >> 20} MiB. Attach a smaller one.")
