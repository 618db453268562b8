"""Gets the hook into Jest, Vitest and Mocha."""

import json
import os
import re
from contextlib import ExitStack, suppress
from pathlib import Path

from supervisor.host import files
from supervisor.host.runner_reports.survey import LONGEST_SCRIPT, Survey, first_bytes

PRELOAD = Path(__file__).with_name("hooks") / "preload.cjs"
RUNNERS = r"jest|vitest|mocha|react-scripts"
PROGRAMS = ("jest/bin/jest.js", "vitest/vitest.mjs", "mocha/bin/mocha.js")


def hook(scratch: Path, survey: Survey, env: dict[str, str], undo: ExitStack) -> None:
    """Make Node's test runners load the hook.

    It is preloaded by NODE_OPTIONS. If the project uses that variable itself, the runners' programs are patched.
    """
    if not survey.mentions(RUNNERS):
        return
    preload = scratch / "node_modules/rig/preload.cjs"  # Coverage tools leave out a folder of this name.
    files.write(preload, PRELOAD.read_bytes(), durable=False)
    is_used = survey.mentions(r"\bNODE_OPTIONS\b|\bnode-options *=")
    if env.get("NODE_OPTIONS") or not is_used:
        option = f"--require {json.dumps(str(preload), ensure_ascii=False)}"
        env["NODE_OPTIONS"] = " ".join(filter(None, [env.get("NODE_OPTIONS"), option]))
    if is_used:
        for program in _programs(survey):
            with suppress(OSError):
                _preface(program, preload, undo)


def _programs(survey: Survey) -> set[Path]:
    paths = (folder / "node_modules" / name for folder in survey.having("node_modules") for name in PROGRAMS)
    real_paths = (Path(os.path.realpath(path)) for path in paths)
    return {path for path in real_paths if path.is_relative_to(survey.clone)}


def _preface(program: Path, preload: Path, undo: ExitStack) -> None:
    """Make a runner's program load the hook first.

    A new file is written in its place, since pnpm's are hard links into a store that other projects share.
    """
    original = first_bytes(program, LONGEST_SCRIPT)
    first_line, _, rest = original.decode(errors="surrogateescape").partition("\n")
    if not first_line.startswith("#!") or len(original) == LONGEST_SCRIPT:
        return
    address = json.dumps(preload.as_uri())
    only_import = re.fullmatch(r"import ('[\w./-]+')\s*", rest)
    if only_import:
        rest = f"await (await import({address})).default.ready; await import({only_import[1]})\n"
    elif re.search(r"(?m)^import ", rest):
        rest = f"import {address}; {rest}"
    else:
        rest = f"'use strict'; require({json.dumps(str(preload))}); {rest}"
    mode = program.stat().st_mode & 0o777
    changed = f"{first_line}\n{rest}".encode(errors="surrogateescape")
    files.write(program, changed, mode, durable=False)
    undo.callback(_put_back, program, changed, original, mode)


def _put_back(program: Path, changed: bytes, original: bytes, mode: int) -> None:
    with suppress(OSError):
        if first_bytes(program, len(changed) + 1) == changed:  # Or the check has installed it anew.
            files.write(program, original, mode, durable=False)
