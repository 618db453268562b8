"""Reading the files that a caller attaches. It is done in the caller's own process, with its own rights."""

import binascii
import os
from collections.abc import Sequence

from supervisor.model.errors import BadInput
from supervisor.model.uploads import MAX_BYTES, MAX_FILES, TOO_LARGE, TOO_MANY


def read(paths: Sequence[str]) -> list[dict[str, str]]:
    if len(paths) > MAX_FILES:
        raise BadInput(TOO_MANY)
    uploads = []
    room = MAX_BYTES
    for path in paths:
        try:
            with open(path, "rb") as file:
                data = file.read(room + 1)
        except IsADirectoryError:
            raise BadInput(f"{path} is a folder. Attach its files, or an archive of it.") from None
        except OSError as error:
            raise BadInput(f"Cannot read {path}: {error.strerror}.") from None
        room -= len(data)
        if room < 0:
            raise BadInput(TOO_LARGE)
        uploads.append({"name": os.path.basename(path), "content": binascii.b2a_base64(data, newline=False).decode()})
    return uploads
