"""Gets the hooks into each Python that the check starts."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from supervisor.host import files
from supervisor.host.runner_reports.survey import Survey, walk

HOOKS = Path(__file__).with_name("hooks")
PTH = "rig_reports.pth"


def hook(scratch: Path, places: Sequence[Path], survey: Survey, env: dict[str, str], undo: ExitStack) -> None:
    """Make each Python load the hooks: by a .pth file in existing environments, and otherwise by PYTHONPATH."""
    for source in HOOKS.glob("*.py"):
        files.write(scratch / "hooks" / source.name, source.read_bytes(), durable=False)
    line = _starting_line(scratch)
    files.write(scratch / PTH, line, durable=False)
    files.write(scratch / "path/sitecustomize.py", line, durable=False)
    for packages in set(_package_folders(places)):
        with suppress(OSError):
            files.write(packages / PTH, line, 0o644, durable=False)
            undo.callback(_remove, packages / PTH)
    # `PYTHONPATH ?= src` and `src:$PYTHONPATH` mean something else once it is set.
    if env.get("PYTHONPATH") or not survey.mentions(r"\bPYTHONPATH\b"):
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(scratch / "path"), env.get("PYTHONPATH")]))


def _starting_line(scratch: Path) -> str:
    """Return the line that starts the hooks. It serves as a .pth file and as a module, and needs no other file."""
    source = (HOOKS / "start.py").read_text(encoding="utf-8") + "\nstart(folder, caller)\n"
    given = f"{{'__name__': 'rig_start', 'folder': {str(scratch)!a}, 'caller': __name__}}"
    return f"import sys; eval(compile({source!a}, '<rig>', 'exec'), {given})\n"


def _package_folders(places: Sequence[Path]) -> Iterator[Path]:
    for place in places:
        for folder in walk(place):
            # Without a Python it is only some test's data.
            if folder.is_environment and os.path.lexists(folder.path / "bin/python"):
                for packages in folder.path.glob("lib/*/site-packages"):
                    real = Path(os.path.realpath(packages))
                    if any(map(real.is_relative_to, places)):
                        yield real


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
