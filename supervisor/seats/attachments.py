"""Files that go with a row, a message, an answer or a proof: keeping them, and putting them where a seat can read."""

import binascii
from collections.abc import Mapping, Sequence
from pathlib import Path

from supervisor.context import Context
from supervisor.host import files
from supervisor.model.errors import BadInput
from supervisor.model.names import HUMAN
from supervisor.model.seats import Seat
from supervisor.model.text import clean
from supervisor.model.uploads import MAX_BYTES, MAX_FILES, TOO_LARGE, TOO_MANY

LONGEST_NAME = 200


def accept(context: Context, rig: str, uploads: Sequence[Mapping[str, str]]) -> tuple[str, ...]:
    """Keep a caller's files. Each has a `name`, and its `content` in base64 so that the call can travel."""
    if len(uploads) > MAX_FILES:
        raise BadInput(TOO_MANY)
    contents = [(_file_name(upload.get("name", "")), _decoded(upload)) for upload in uploads]
    if sum(len(data) for _, data in contents) > MAX_BYTES:
        raise BadInput(TOO_LARGE)
    return tuple(keep(context, rig, name, data) for name, data in contents)


def _file_name(given: str) -> str:
    name = " ".join(clean(given).replace("\\", "/").rpartition("/")[2].split())
    if not name.strip(".") or len(name.encode()) > LONGEST_NAME:
        raise BadInput(f"{given[:80]!r} cannot be a file's name. Give one of at most {LONGEST_NAME} bytes.")
    return name


def _decoded(upload: Mapping[str, str]) -> bytes:
    try:
        return binascii.a2b_base64("".join(upload.get("content", "").split()), strict_mode=True)
    except ValueError:
        raise BadInput(f"The content of {upload['name'][:80]} is not base64. Encode it.") from None


def keep(context: Context, rig: str, name: str, data: bytes) -> str:
    """Store a file, and return what to call it. Its folder is named for its content, so none is overwritten."""
    import hashlib  # Late, as `rig send` comes through this module.

    data = context.store.mask(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")
    stored = f"{hashlib.sha256(data).hexdigest()[:20]}/{context.store.mask_label(name)}"
    files.write(context.home.proofs(rig) / stored, data, 0o400)
    if context.is_shared:
        context.store.files.keep(rig, stored, data)
    return stored


def path_of(context: Context, rig: str, stored: str) -> Path:
    """Return where a file is on this machine.

    One that was attached on another host, or that came with a backup, is first written out from the store.
    """
    path = context.home.proofs(rig) / stored
    if not path.exists() and ".." not in Path(stored).parts:
        in_store = context.store.files.find(rig, stored)
        if in_store:
            files.write(path, in_store.content, 0o400)
    return path


def copy_for(context: Context, seat: Seat, stored: str) -> Path:
    """Put a file in a seat's scratch folder, which every sandbox shows."""
    original = path_of(context, seat.rig, stored)
    if seat.name == HUMAN or not original.exists():
        return original
    scratch = context.home.scratch(seat.name)
    folder = f"attached-{stored.partition('/')[0]}"
    if not (scratch / folder / original.name).exists():
        # The seat can write in its scratch folder, so the copy is made elsewhere, where no link of its can lead.
        staging = context.home.seat(seat.name) / folder
        files.write(staging / original.name, original.read_bytes(), durable=False)
        scratch.mkdir(parents=True, exist_ok=True)
        files.replace_folder(staging, scratch / folder)
    return scratch / folder / original.name
