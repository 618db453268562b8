"""`rig room`."""

import json

import click

from supervisor.cli import options, output
from supervisor.cli.transport import call, waiter
from supervisor.model.text import listed
from supervisor.ops import rooms as operations
from supervisor.planning.rooms import speaker
from supervisor.views.rooms import PostView, RoomEntryView, RoomView


@click.group()
def room() -> None:
    """Read and post in the team's group chat.

    Example: rig room say "@reviewer is row 4 safe?"
    """


def describe(post: PostView) -> str:
    name = speaker(post["sender"], post["rig"])
    if post["channel"] == "caucus":
        name += " (caucus)"
    text = post["text"].replace("\n", "\n  ")
    return f"{name}: {text}"


@room.command()
@click.argument("words", nargs=-1, metavar="TEXT")
@options.text_file
@click.option("--wait", "--reply", "wait", is_flag=True, help="Print the replies, until everyone has finished.")
@click.option("--timeout", metavar="D", callback=options.seconds, help="How long to wait.")
@options.rig
@options.as_json
def say(
    words: tuple[str, ...], text_file: str | None, wait: bool, timeout: float | None, rig: str | None, as_json: bool
) -> None:
    """Post in the team's chat.

    Only the agents that you mention with @seat, @pod or @all take a turn to reply.

    Example: rig room say "@impl who touched the cart?" --wait
    """
    post = call(operations.say, options.words_or_file(words, text_file), rig)
    if post["unknown"]:
        output.note(f"Nobody here is called {listed(post['unknown'])}.")
    if post["not_running"]:
        output.note(f"Not running: {listed(post['not_running'])}. The post waits for them. See: rig ps --nodes")
    if not (wait and post["to"]):
        output.report(post, as_json, f"Said, to {listed(post['to']) or 'nobody in particular'}.")
        return
    replies: list[PostView] = []
    try:
        for reply in waiter(timeout).replies(post):
            replies.append(reply)
            if not as_json:
                output.say(describe(reply))
    finally:  # What has come is printed after a timeout too.
        if as_json:
            output.print_json({**post, "replies": replies})


@room.command()
@click.option("--limit", type=options.NUMBER, default=50, metavar="N", help="How many of the latest.")
@click.option("--since", type=options.NUMBER, metavar="ID", help="Print the posts after this one instead.")
@click.option("--before", type=options.NUMBER, metavar="ID", help="Print the latest posts before this one.")
@click.option("-f", "--follow", is_flag=True, help="Keep printing as more is said.")
@options.rig
@options.as_json
def log(limit: int, since: int | None, before: int | None, follow: bool, rig: str | None, as_json: bool) -> None:
    """Print what has been said.

    Example: rig room log -f
    """

    def read() -> list[PostView]:
        return list(call(operations.log, rig, since, limit)["posts"])

    if not follow:
        _print_page(call(operations.log, rig, since, limit, before), since is None, as_json)
        return
    if before is not None:
        raise click.UsageError("--follow prints new posts, so it does not go with --before.")
    for posts in waiter().looks(read, begun=False, more=bool):
        for post in posts:
            output.say(json.dumps(post) if as_json else describe(post))
        if posts:
            since = posts[-1]["id"]
        elif since is None:
            since = 0
        limit = 1000


def _print_page(page: RoomView, goes_back: bool, as_json: bool) -> None:
    posts = page["posts"]
    output.report(posts, as_json, "\n".join(map(describe, posts)) or "Nothing has been said.")
    if goes_back and page["has_older"] and not as_json:
        output.note(f"For older posts: rig room log --before {posts[0]['id']} --rig {page['rig']}")


def _columns(entry: RoomEntryView) -> output.Cells:
    return {
        "rig": entry["rig"],
        "kind": entry["kind"],
        "posts": entry["posts"],
        "at": entry["at"],
        "text": entry["text"],
    }


@room.command("list")
@options.as_json
def list_rooms(as_json: bool) -> None:
    """List every rig's room, and the council's sessions.

    Example: rig room list
    """
    output.table(call(operations.list_rooms), _columns, as_json, "There is no rig yet.")
