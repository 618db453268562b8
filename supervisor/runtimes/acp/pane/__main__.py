"""usage: python -m supervisor.runtimes.acp.pane PLAN"""

import asyncio
import logging
import os
import sys
from pathlib import Path

from supervisor.runtimes.acp.pane.conversation import Conversation
from supervisor.runtimes.acp.pane.opening import Failure
from supervisor.runtimes.acp.pane.terminal import Terminal
from supervisor.runtimes.acp.plan import HOPELESS, PanePlan


async def run(plan: PanePlan) -> int:
    terminal = Terminal(f"{os.environ['RIG_SEAT']} talks to {Path(plan.words[0]).name} over ACP. Esc interrupts.")
    try:
        await Conversation(plan, terminal).run()
    except Failure as failure:
        terminal.close(failure.details, f"{failure}\n{HOPELESS}" if failure.hopeless else str(failure))
        return 1
    finally:
        terminal.restore()
    return 0


def main() -> None:
    plan = PanePlan.load(Path(sys.argv[1]))
    # The SDK logs the messages that it cannot read, which must not reach the terminal as they are.
    logging.basicConfig(filename=Path(plan.own, "protocol-errors.log"), filemode="w")
    sys.exit(asyncio.run(run(plan)))


if __name__ == "__main__":
    main()
