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
    """Follow pull requests on GitHub, Gitea or Forgejo.

    Example: rig pr watch 42
    """


@pr.command()
@numbered
@options.rig
@options.as_json
def watch(number: int, rig: str | None, as_json: bool) -> None:
    """Review a pull request, and fix what its checks and reviewers find.

    Its code will run on this machine.

    Example: rig pr watch 42
    """
    pull = call(pull_requests.watch, number, rig)
    output.report(pull, as_json, f"Row {pull['row']} follows {pull['url']}. See: rig pr status {number}")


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
@click.option("--all", "everything", is_flag=True, help="Include finished pull requests.")
@options.rig
@options.as_json
def list_pulls(everything: bool, rig: str | None, as_json: bool) -> None:
    """List the pull requests that rig has opened or is watching.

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
    """Show a pull request's last known state, and what it is waiting for.

    Example: rig pr status 42
    """
    pull = call(pull_requests.status, number, rig)
    proofs = "\n".join(f"{proof['verdict']}  {proof['summary'].splitlines()[0]}" for proof in pull["proofs"])
    shown = {
        "url": pull["url"],
        "row": pull["row"],
        "summary": pull["summary"],
        "state": pull["state"],
        "stage": pull["stage"],
        "reason": pull["reason"],
        "head": pull["head"],
        "proofs": proofs,
        "waiting_for": pull["waiting_for"],
        "trouble": pull["trouble"],
        "changed_at": pull["changed_at"],
    }
    output.report(pull, as_json, output.fields(shown))


@pr.command()
@numbered
@options.rig
@options.as_json
def stop(number: int, rig: str | None, as_json: bool) -> None:
    """Stop watching a pull request.

    Its row is cancelled. Nothing changes on the forge.

    Example: rig pr stop 42
    """
    pull = call(pull_requests.stop, number, rig)
    output.report(pull, as_json, f"Row {pull['row']} is cancelled. Nothing was changed on {pull['url']}.")
