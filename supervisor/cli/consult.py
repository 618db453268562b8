"""Ask the supervisor a question for a seat's hook script, and print the answer. With no answer, exit 1 silently.

usage: python -m supervisor.cli.consult SPOOL QUESTION <EVENT
"""

import json
import os
import sys
from pathlib import Path

from supervisor.host import spool
from supervisor.model.errors import RigError

TIMEOUT = 10  # Well inside the time that the CLIs give a hook, which has yet to file its event.


def main() -> None:
    folder, question = sys.argv[1:]
    try:
        request = {"operation": f"hooks.{question}", "args": [json.load(sys.stdin.buffer)]}
        answer = spool.call(Path(folder), os.environ["RIG_LAUNCH_ID"], request, TIMEOUT).get("result")
    except (RigError, OSError, ValueError):
        answer = None
    if not answer:
        sys.exit(1)
    sys.stdout.buffer.write(f"{answer}\n".encode())


if __name__ == "__main__":
    main()
