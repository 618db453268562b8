"""`rig ask`, `rig asks`, `rig answer` and `rig delegate`."""

import click

from supervisor.cli import options, output
from supervisor.cli.transport import call
from supervisor.host import uploads
from supervisor.model.ask_kinds import DELEGABLE
from supervisor.model.text import listed
from supervisor.ops import asks as operations
from supervisor.views.asks import AskView

words = click.argument("words", nargs=-1, metavar="TEXT")


@click.command()
@words
@options.text_file
@click.option("--option", "choices", metavar="TEXT", multiple=True, help="A possible answer. Repeatable.")
@click.option("--lead", "routine", is_flag=True, help="Let the lead answer, if the team has one.")
@options.text("assume", "Go on with this answer instead of waiting. The user sees it later.")
@options.as_json
def ask(
    words: tuple[str, ...],
    text_file: str | None,
    choices: tuple[str, ...],
    routine: bool,
    assume: str | None,
    as_json: bool,
) -> None:
    """Ask the user a question.

    If other work needs your seat, your row is blocked until the answer comes.

    Example: rig ask "Which database?" --option sqlite --option postgres
    """
    new_ask = call(operations.ask, options.words_or_file(words, text_file), choices, routine, assume)
    if assume is None:
        output.asked(new_ask, as_json)
    else:
        output.report(new_ask, as_json, "That is on record, for the reviewer and the user. Go on with your work.")


def _describe(ask: AskView) -> str:
    about = [ask["seat"] or ask["rig"]]
    if ask["row"]:
        about.append(f"row {ask['row']}")
    if ask["state"] != "open":
        about.append(ask["state"])
    if ask["with_lead"]:
        about.append(f"{ask['with_lead']} has it first")
    about.append(ask["created_at"])
    lines = ask["text"].split("\n")
    if ask["options"]:
        lines.append(f"Options: {' | '.join(ask['options'])}")
    if ask["answer"]:
        lines.append(f"{'Assumed' if ask['kind'] == 'assumption' else 'Answer'}: {ask['answer']}")
    return f"Ask {ask['id']} ({', '.join(about)})" + "".join(f"\n  {line}" for line in lines if line)


@click.command()
@click.option("--all", "everything", is_flag=True, help="Include closed asks.")
@options.rig
@options.as_json
def asks(everything: bool, rig: str | None, as_json: bool) -> None:
    """List the questions and problems that are waiting for you.

    Example: rig asks
    """
    ask_list = call(operations.list_asks, rig, everything)["items"]
    output.report(ask_list, as_json, "\n\n".join(map(_describe, ask_list)) or "Nothing needs you.")
    answerable = [ask["id"] for ask in ask_list if ask["answerable"]]
    if answerable and not as_json:
        output.note(f"\nAnswer {'like this' if answerable[1:] else 'with'}: rig answer {answerable[0]} TEXT")


@click.command()
@click.argument("number", type=options.ASK, metavar="ID")
@words
@options.text_file
@options.files
@options.rig
@options.as_json
def answer(
    number: int, words: tuple[str, ...], text_file: str | None, files: tuple[str, ...], rig: str | None, as_json: bool
) -> None:
    """Answer a question or a problem that `rig asks` lists.

    To grant something, give the option alone, such as `approve`. When you refuse, you may add a reason.

    Example: rig answer 3 "Round down"
    """
    ask = call(operations.answer, number, options.words_or_file(words, text_file), uploads.read(files))
    output.report(ask, as_json, f"Ask {number} is answered.")


@click.command()
@click.argument("kinds", nargs=-1, type=click.Choice(DELEGABLE, case_sensitive=False), metavar="[KIND]...")
@click.option("--for", "seconds", metavar="D", callback=options.seconds, help="For how long. Default: until revoked.")
@click.option("--revoke", is_flag=True, help="Withdraw the permission.")
@options.rig
@options.as_json
def delegate(kinds: tuple[str, ...], seconds: float | None, revoke: bool, rig: str | None, as_json: bool) -> None:
    """Let the operator answer some of a rig's asks for you.

    The kinds are question, plan, pause and rounds. The kinds that you give replace the earlier ones. Give none to
    see what the operator may answer now.

    Example: rig delegate question --for 12h
    """
    if revoke and kinds:
        raise click.UsageError("Give kinds or --revoke, not both.")
    if seconds is not None and not kinds:
        raise click.UsageError(f"--for needs a kind: {listed(DELEGABLE)}.")
    new_kinds = kinds if kinds or revoke else None
    permission = call(operations.delegate, new_kinds, seconds, rig)
    allowed = f"asks of the kinds {listed(permission['kinds'])}" if permission["kinds"] else "no asks"
    until = f" until {permission['until']}" if permission["until"] else ""
    output.report(permission, as_json, f"The operator may answer {allowed} of {permission['rig']}{until}.")
