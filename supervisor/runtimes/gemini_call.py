"""Runs the rest of its command line, which is one headless call of Gemini CLI, only while its hooks are on.

Each call reads the project's settings afresh, and the last one may have changed them.
"""

import os
import sys
from pathlib import Path

from supervisor.model.errors import RigError
from supervisor.runtimes.gemini_checks import hooks_problem


def main() -> None:
    try:
        problem = hooks_problem(os.environ, Path.cwd())
    except RigError as error:
        problem = str(error)
    if problem:
        sys.exit(problem)
    os.execvp(sys.argv[1], sys.argv[1:])


if __name__ == "__main__":
    main()
