"""Closing the pull request of a row that has ended without it."""

from supervisor.forge.interface import ForgeError
from supervisor.forge.tracker import PullRequestTracker
from supervisor.inbox import asks
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.forge import PullRequest, PullState
from supervisor.model.rows import RowState
from supervisor.rules import pull_requests

MARKER = f"{pull_requests.OUR_MARK}closed -->"


def close(tracker: PullRequestTracker) -> None:
    """Close a finished row's pull request, and say why there. It can be repeated at any point."""
    row = tracker.row
    forge = tracker.forge
    try:
        pull = forge.pull(row.pull.number) if row.pull.number else forge.pull_from(row.pull.branch, row.base)
    except ForgeError as error:
        if error.code not in (404, 410):
            raise
        forge.current_name()  # A token that has lost the whole repository gets a 404 too.
        pull = None
    if pull and pull.state == PullState.OPEN:
        if row.pull.vouched:
            forge.set_status(row.pull.vouched, pull_requests.OUR_GATE, "Its row is over", passed=False)
        if not any(comment.text.startswith(MARKER) for comment in forge.comments(pull.number)):
            why = "was cancelled" if row.state == RowState.CANCELLED else "was found not to be needed"
            forge.comment(pull.number, f"{MARKER}\nRow {row.id} {why}, so rig is closing this. The branch stays.")
        forge.close(pull.number)
        tracker.store.log("pr.closed", row, number=pull.number, url=pull.url)
    with tracker.store.transaction():
        tracker.update_pull(ours_to_close=False, queued=False, vouched="", unknown="")
        if pull and pull.state == PullState.MERGED:
            _report_merge(tracker, pull)


def _report_merge(tracker: PullRequestTracker, pull: PullRequest) -> None:
    """Tell the user that the trunk has the work of a row that they had ended."""
    row = tracker.row
    commit = (pull.merged_as or "")[:12]
    happened = f"pull request #{pull.number} was merged by {pull.merged_by} as {commit} before rig could close it"
    tracker.store.rows.update(row, reason=f"{row.reason.removesuffix(pull_requests.left_behind(row))}; {happened}")
    text = f"Row {row.id} ({row.summary}) was not to land, but {happened}. If it must go, revert that commit."
    asks.raise_ask(tracker.store, Ask(row.rig, AskKind.MERGED, f"{text}\n{pull.url}"))
