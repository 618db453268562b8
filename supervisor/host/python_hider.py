"""Copied as sitecustomize.py, to keep the user's checkout from a Python that has it installed in editable mode.

It runs in the user's Python, which may be old, and imports nothing of ours.
"""

from __future__ import annotations

import importlib
import os
import sys
from contextlib import suppress

HERE = os.path.dirname(os.path.abspath(__file__))


def is_hidden(path: str, checkouts: list[str]) -> bool:
    real = os.path.realpath(path) + os.sep
    if real.startswith(os.path.realpath(sys.prefix) + os.sep + "lib"):  # An environment that lies in the checkout.
        return False
    return any(real.startswith(checkout + os.sep) for checkout in checkouts)


def redirects_there(finder: object, checkouts: list[str]) -> bool:
    """Say whether an import finder leads into one of the checkouts.

    Build tools leave a module that maps names to the checkout's folders, and that installs a finder for them.
    """
    module = sys.modules.get(getattr(finder, "__module__", ""))
    if not module or "editable" not in module.__name__:
        return False
    tables = [*vars(module).values(), *vars(finder).values()]
    return any(checkout in repr(table) for table in tables if isinstance(table, dict) for checkout in checkouts)


def hide() -> None:
    with open(os.path.join(HERE, "checkouts"), encoding="utf-8") as listing:
        checkouts = listing.read().split("\n")
    sys.path[:] = [path for path in sys.path if path != HERE and not is_hidden(path, checkouts)]
    sys.meta_path[:] = [finder for finder in sys.meta_path if not redirects_there(finder, checkouts)]


def run_the_next() -> None:
    """Import the sitecustomize that this one shadows, if the system or the project has one."""
    ours = sys.modules.pop("sitecustomize")
    with suppress(ImportError):
        importlib.import_module("sitecustomize")
    sys.modules.setdefault("sitecustomize", ours)


if __name__ == "sitecustomize":
    hide()
    run_the_next()
