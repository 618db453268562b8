"""`rig supervisor`."""

# The supervisor itself is imported late, because only `run` needs it.

import click

from supervisor.cli import options, output
from supervisor.cli.transport import call, session
from supervisor.client.supervisor_process import stop_supervisor
from supervisor.host.home import Home
from supervisor.ops import daemon
from supervisor.views.maintenance import SupervisorView, supervisor_view


def _show(state: SupervisorView, as_json: bool) -> None:
    running = f"The supervisor is running as process {state['pid']}. Its log: {state['log']}"
    output.report(
        state, as_json, running if state["pid"] else "The supervisor is down. Seats that were running still are."
    )


@click.group()
def supervisor() -> None:
    """Start, stop or inspect the supervisor process.

    Example: rig supervisor status
    """


@supervisor.command()
@options.as_json
def start(as_json: bool) -> None:
    """Start the supervisor in the background, unless it is running.

    Example: rig supervisor start
    """
    _show(call(daemon.start), as_json)


@supervisor.command()
@options.as_json
def stop(as_json: bool) -> None:
    """Stop the supervisor. The seats keep running.

    Example: rig supervisor stop
    """
    _show(stop_supervisor(Home.find()), as_json)


@supervisor.command()
@options.as_json
def status(as_json: bool) -> None:
    """Show whether the supervisor is running.

    Example: rig supervisor status --json
    """
    _show(supervisor_view(Home.find()), as_json)


@supervisor.command()
def run() -> None:
    """Run the supervisor in the foreground.

    Example: rig supervisor run
    """
    from supervisor.loop import process

    call(daemon.may_run)
    process.run(session().home)
