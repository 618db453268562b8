"""`rig onboard`."""

# The operation is imported late, so that help and completion stay quick.

import click

from supervisor.cli import options, output, progress
from supervisor.cli.transport import call, working_folder


@click.command()
@click.argument("source", metavar="PATH|URL")
@click.option("--team", metavar="T", help="A template. Default: core.")
@click.option("--plan", metavar="F", help="What to build, for the lead.")
@click.option("--new", is_flag=True, help="Create the repository.")
@click.option("--into", metavar="DIR", help="Where to clone a URL. Default: a folder of its name, here.")
@click.option("--name", metavar="NAME", help="Name the rig.")
@click.option("--runtime", metavar="R", help="Put every agent on one runtime.")
@click.option("--apply", is_flag=True, help="Make the changes. Without this, only list them.")
@options.trust
@options.as_json
def onboard(
    source: str, plan: str | None, new: bool, apply: bool, trust: bool, as_json: bool, **given: str | None
) -> None:
    """Prepare a project for rig, start its team and tell the lead what to build.

    Example: rig onboard ~/shop --team small --plan PLAN.md --apply
    """
    from supervisor.ops import onboarding

    given["plan"] = plan and options.read_text(plan)
    result = call(onboarding.onboard, source, str(working_folder() or "/"), given, new, apply, trust)
    if not as_json:
        output.say("\n".join([f"{result['rig']}, on {result['repo']}", *(f"  {step}" for step in result["steps"]), ""]))
    for warning in result["warnings"]:
        output.note(f"Warning: {warning}")
    if apply:
        progress.require_ready(progress.wait_for_seats(result["rig"], quiet=as_json))
    success = f"\n{result['rig']} is up. Read rig.yaml and CULTURE.md over, and commit them. What needs you: rig asks"
    output.report(result, as_json, success if apply else "Nothing was changed. To do this, add --apply.")
