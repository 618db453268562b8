"""Reading a proof's files for a browser."""

import re
from pathlib import Path
from typing import NamedTuple

from supervisor.model.errors import NotFound
from supervisor.ops import proofs
from supervisor.session import Session

# By content, whatever the name says. SVG and HTML can run, so they count as text.
PICTURES = {
    rb"\x89PNG\r\n": "image/png",
    rb"\xff\xd8\xff": "image/jpeg",
    rb"GIF8[79]a": "image/gif",
    rb"(?s)RIFF....WEBP": "image/webp",
}
TEXT = "text/plain"
BYTES = "application/octet-stream"


class Attachment(NamedTuple):
    path: Path
    media_type: str


def find(session: Session, row: int, proof: int, number: int) -> Attachment:
    """Return a proof's file by its position, counted from 1, so that no caller supplies a path."""
    row_proofs = proofs.list_proofs(session, row, None)
    files: list[str] = next((entry["files"] for entry in row_proofs if entry["id"] == proof), [])
    if not (1 <= number <= len(files) and Path(files[number - 1]).is_file()):
        raise NotFound(f"Row {row} has no such file. See: rig proof list {row}")
    path = Path(files[number - 1])
    with path.open("rb") as file:
        start = file.read(4096)
    for signature, media_type in PICTURES.items():
        if re.match(signature, start):
            return Attachment(path, media_type)
    return Attachment(path, BYTES if b"\0" in start else TEXT)
