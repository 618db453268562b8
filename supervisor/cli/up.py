"""`rig up`."""

import click

from supervisor.cli import options, output, progress
from supervisor.cli.transport import call
from supervisor.model.names import local_name
from supervisor.model.text import listed
from supervisor.ops import rigs
from supervisor.ops import up as operations
from supervisor.rules import steps
from supervisor.views.teams import PlannedSeatView, StepView, TeamView


@click.command()
@click.argument("word", required=False, metavar="[FILE|RIG|TEMPLATE]")
@click.option("--name", metavar="NAME", help="Name the rig. Default: the file's name key, or the repository's folder.")
@click.option("--repo", metavar="DIR", help="The repository. Default: the current one.")
@click.option("--runtime", metavar="R", help="Put every agent on one runtime. `scripted` rehearses with no model.")
@options.variables
@options.trust
@click.option("--prune", is_flag=True, help="Remove seats that are no longer in the file. Their work is kept.")
@click.option("--dry-run", is_flag=True, help="Show what would start, and change nothing.")
@options.as_json
def up(
    word: str | None,
    name: str | None,
    repo: str | None,
    runtime: str | None,
    variables: dict[str, str],
    trust: bool,
    prune: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Start a team, or update a running team to match its file.

    The default file is the repository's rig.yaml. `rig templates` lists the templates.

    Example: rig up pair
    """
    team = call(operations.up, word, name, repo, runtime, variables, dry_run=dry_run, prune=prune, trust=trust)
    if not as_json:
        output.say(f"{_introduction(team)}\n")
    for warning in team["warnings"]:
        output.note(f"Warning: {warning}")
    if dry_run:
        if as_json:
            output.print_json(team)
        else:
            output.table(team["seats"], _columns, False, "")
        return
    entries = progress.wait_for_seats(team["name"], quiet=as_json)
    if as_json:
        nodes = [entry["seat"] for entry in entries]
        planned = {seat["name"]: dict(seat) for seat in team["seats"]}
        output.print_json({**team, "seats": [{**planned.get(node["name"], {}), **node} for node in nodes]})
    progress.require_ready(entries)
    if not as_json:
        check_status = _check_status(team["name"])
        if check_status:
            output.say(f"\n{check_status}")
        if team["untried"]:
            output.say(f"\nNot yet tried here: {listed(team['untried'])}. To try, at no cost: rig doctor --agents")
        output.say(f"\n{_what_next(team)}")


def _columns(seat: PlannedSeatView) -> output.Cells:
    return {"name": seat["name"], "role": seat["role"], "runtime": seat["runtime"], "family": seat["family"]}


def _check_status(name: str) -> str:
    (rig,) = call(rigs.ps, name)
    check = rig["check"]
    if not check or rig["kind"] != "team":
        return ""
    if check["passed"] is None:
        return f"The check is being tried on {rig['trunk']}, in the background. For its result: rig ps"
    if rig["asks"] and not check["passed"]:
        return f"{check['text']} See: rig asks"
    return check["text"]


def _introduction(team: TeamView) -> str:
    labels = {"per_row": "per row", "per_day": "per day", "reserve": "kept for you"}
    budgets = [f"{amount} {labels[kind]}" for kind, amount in team["budget"].items() if amount]
    if team["kind"] != "team":
        settings = output.fields({"budget": budgets, "trusted_in": team["trusted"]})
        return "\n".join([settings, *_what_seats_may_do(team)]).strip()
    settings = output.fields(
        {
            **_repository_settings(team),
            "review": team["review"],
            "landing": _landing(team),
            "approval": _approval(team),
            "budget": budgets,
            "notify": team["notify"],
            "subscribe_to": team["subscribe"],
            "trusted_in": team["trusted"],
        }
    )
    return "\n".join([f"{team['name']}, on {team['repo']}", settings, "", *_what_seats_may_do(team)])


def _repository_settings(team: TeamView) -> dict[str, str]:
    settings = {"trunk": team["trunk"], "check": team["check"], "setup": team["setup"], "copy": team["copy"]}
    shown = {}
    for name, value in settings.items():
        if value:
            shown[name] = f"{output.cell(value)} (detected)" if name in team["detected"] else output.cell(value)
    return shown


def _landing(team: TeamView) -> str:
    if team["via"] != "local":
        return f"pull requests on {team['push']}, merged by {'rig' if team['auto_merge'] else 'you'}"
    how = "squashed" if team["strategy"] == "squash" else "merge commits"
    return f"{how}, pushed to {team['push']}" if team["push"] else how


def _approval(team: TeamView) -> str:
    if team["approval"]:
        return "yours, for every row"
    return f"yours, for changes to {' '.join(team['risky'])}" if team["risky"] else ""


def _what_seats_may_do(team: TeamView) -> list[str]:
    """Return a line for each group of seats that are alike."""
    alike: dict[str, list[str]] = {}
    for seat in team["seats"]:
        texts = [_what_step_may_do(step) for step in seat["steps"]]
        if len(seat["steps"]) > 1:
            texts.append(f"starts each row on {', then moves up to '.join(map(_step_label, seat['steps']))}.")
        for text in dict.fromkeys(texts):
            alike.setdefault(text, []).append(local_name(seat["name"]))
    return [f"{_each_of(names)} {text}" for text, names in alike.items()]


def _each_of(names: list[str]) -> str:
    return f"Each of {listed(names, 4)}" if len(names) > 1 else names[0]


def _what_step_may_do(step: StepView) -> str:
    bills = f" Bills {step['billing']}." if step["billing"] else ""
    return f"({step['runtime']}) {step['allowed']}.{bills}"


def _step_label(step: StepView) -> str:
    label = steps.label(step["runtime"], step["model"], step["effort"])
    return f"a race of {step['attempts']} on {label}" if step["attempts"] else label


def _what_next(team: TeamView) -> str:
    by_role = {seat["role"]: seat["name"] for seat in reversed(team["seats"])}
    first = by_role.get("lead") or by_role.get("implementer") or team["seats"][0]["name"]
    steps = {
        f'rig send {first} "fix ..."': "tell an agent what you want",
        'rig queue create --summary "..."': "or queue it for the next free builder",
        f"rig attach {first}": "watch it (Ctrl-b d to leave)",
        "rig ps --nodes": "see what everyone is doing",
        f"rig down {team['name']}": "stop; the work is kept",
    }
    if team["kind"] == "operator":
        steps = {
            f"rig attach {first}": "talk to it (Ctrl-b d to leave)",
            'rig send operator "..." --reply': "or from here",
        }
    width = max(map(len, steps))
    paused = f" It is still paused: rig resume {team['name']}" if team["paused"] else ""
    return "\n".join(
        [f"{team['name']} is up.{paused} Next:", *(f"  {step:{width}}  # {why}" for step, why in steps.items())]
    )
