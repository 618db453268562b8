"""`rig rule`."""

import click

from supervisor.cli import options, output
from supervisor.cli.transport import call
from supervisor.ops import standing_rules


@click.command()
@click.argument("words", nargs=-1, metavar="[TEXT]")
@options.text_file
@click.option("--remove", "number", type=options.NUMBER, metavar="ID", help="Withdraw this rule.")
@options.rig
@options.as_json
def rule(words: tuple[str, ...], text_file: str | None, number: int | None, rig: str | None, as_json: bool) -> None:
    """Add a rule that every seat must follow, including future seats.

    With no text, list the rules.

    Example: rig rule "Never add a dependency without asking"
    """
    has_text = bool(words) or text_file is not None
    if has_text and number is not None:
        raise click.UsageError("Give a rule or --remove, not both.")
    if words in (("list",), ("add",), ("remove",)) or (words[:1] == ("remove",) and words[-1].isdecimal()):
        raise click.UsageError(f"`{words[0]}` would become a rule. Use `rig rule`, `rig rule TEXT` or --remove ID.")
    if words[:1] == ("add",) and len(words) == 2:
        words = words[1:]
    if has_text:
        added = call(standing_rules.add, options.words_or_file(words, text_file), rig)
        output.report(
            added, as_json, f"Rule {added['id']} stands for every seat. To withdraw it: rig rule --remove {added['id']}"
        )
    elif number is not None:
        output.report(call(standing_rules.remove, number, rig), as_json, f"Rule {number} is withdrawn.")
    else:
        rules = call(standing_rules.list_rules, rig)
        lines = [f"{entry['id']}  " + entry["text"].replace("\n", "\n   ") for entry in rules]
        output.report(rules, as_json, "\n".join(lines) or "There are no standing rules.")
