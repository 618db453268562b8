"""`rig pr`."""

import click

from supervisor.cli import options, output
from supervisor.cli.queue_import import github_number
from supervisor.cli.transport import call
from supervisor.ops import pull_requests
from supervisor.views.pull_requests import PullRequestView

numbered = click.argument("number", type=github_number, metavar="NUMBER")


@click.group()
def pr() -> None:
    """Follow pull requests on GitHub.

    Example: rig pr watch 42
    """


@pr.command()
@numbered
@options.rig
@options.as_json
def watch(number: int, rig: str | None, as_json: bool) -> None:
    """Take on a pull request: review it, and fix what its checks and reviewers find.

    Its code will run on this machine.

    Example: rig pr watch 42
    """
    found = call(pull_requests.watch, number, rig)
    output.report(found, as_json, f"Row {found['row']} follows {found['url']}. See: rig pr status {number}")


def _columns(pull: PullRequestView) -> output.Cells:
    return {
        "number": pull["number"],
        "row": pull["row"],
        "state": pull["state"],
        "stage": pull["stage"],
        "summary": pull["summary"],
        "reason": pull["reason"],
    }


@pr.command("list")
@click.option("--all", "everything", is_flag=True, help="Those that are over, too.")
@options.rig
@options.as_json
def list_pulls(everything: bool, rig: str | None, as_json: bool) -> None:
    """List those that rows have opened or taken on.

    Example: rig pr list
    """
    output.table(
        call(pull_requests.list_pull_requests, rig, everything),
        _columns,
        as_json,
        "No pull requests are being followed.",
    )


@pr.command()
@numbered
@options.rig
@options.as_json
def status(number: int, rig: str | None, as_json: bool) -> None:
    """Show what GitHub last said of one, and what it waits for.

    Example: rig pr status 42
    """
    found = call(pull_requests.status, number, rig)
    proofs = "\n".join(f"{one['verdict']}  {one['summary'].splitlines()[0]}" for one in found["proofs"])
    shown = {
        "url": found["url"],
        "row": found["row"],
        "summary": found["summary"],
        "state": found["state"],
        "stage": found["stage"],
        "reason": found["reason"],
        "head": found["head"],
        "proofs": proofs,
        "waiting_for": found["waiting_for"],
        "trouble": found["trouble"],
        "changed_at": found["changed_at"],
    }
    output.report(found, as_json, output.fields(shown))


@pr.command()
@numbered
@options.rig
@options.as_json
def stop(number: int, rig: str | None, as_json: bool) -> None:
    """Cancel its row, and leave the pull request as it is.

    Example: rig pr stop 42
    """
    found = call(pull_requests.stop, number, rig)
    output.report(found, as_json, f"Row {found['row']} is cancelled. Nothing was changed on {found['url']}.")
