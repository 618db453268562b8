"""A chaos run's agent behind the Agent Client Protocol. It works and keeps its log as agent.py does.

usage: acp_seat.py FOLDER choices
"""

import asyncio
import sys
import time
from functools import partial
from pathlib import Path

import acp

sys.path.insert(0, str(Path(__file__).parents[2]))
from tests.chaos.labour import Labour, record
from tests.support.acp_agent import Agent

note = partial(record, Path(sys.argv[1]))


class Interrupted(Exception):
    pass


class Seat(Agent):
    async def work(self, prompt):
        loop = asyncio.get_running_loop()

        def pause(doing, seconds=0):
            time.sleep(seconds)
            if self.cancelled.is_set():
                raise Interrupted
            asyncio.run_coroutine_threadsafe(self.say(f"{doing}\n"), loop).result()

        message = prompt[max(0, prompt.find("[rig message ")) :]  # The first has the role's prompt before it.
        # The stop hook's answer comes as a prompt too, and is no message.
        note("reminder" if message.startswith("[rig reminder]") else "prompt", text=message)
        try:
            await asyncio.to_thread(Labour(note, pause, self.settings["model"]).turn, message)
        except Interrupted:
            pass
        except Exception as error:
            note("crash", error=repr(error))
            raise


note("start")
asyncio.run(acp.run_agent(Seat()))
