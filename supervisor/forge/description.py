"""What rig writes on a pull request."""

from collections.abc import Sequence

from supervisor.forge.tracker import PullRequestTracker
from supervisor.model.forge import PullRemark, PullRequest
from supervisor.model.proofs import FROM_GITHUB, ProofKind
from supervisor.rules import contract, pull_requests, quoting, stage_progress, voiding
from supervisor.rules.gates.evidence import Gate, GateVerdict
from supervisor.seats import screening
from supervisor.spec import prompts

OPENING = f"{pull_requests.OUR_MARK}-->"
ENDING = "<!-- end of rig -->"
MOST_BODY = 40_000
MOST_TITLE = 250  # GitHub takes 65,536 and 256 characters.


def publishable(tracker: PullRequestTracker, text: str) -> str:
    """Return the text without secrets, and with nothing that the forge would act on."""
    return quoting.harmless(screening.without_secrets(tracker.context, tracker.rig, text))


def title(tracker: PullRequestTracker) -> str:
    return publishable(tracker, tracker.row.summary)[:MOST_TITLE]


def _closing_line(tracker: PullRequestTracker) -> str:
    """Return the words that close the row's issue at the merge. Nothing else that rig writes closes one."""
    number = tracker.forge.issue_of(tracker.row.key)
    return f"Closes #{number}\n\n" if number else ""


def body(tracker: PullRequestTracker, gates: Sequence[Gate]) -> str:
    """Return rig's part of the pull request's body, between its markers."""
    row = tracker.row
    not_shown = (*FROM_GITHUB, ProofKind.MERGE, ProofKind.CHECK, ProofKind.VOIDED)
    in_force = voiding.in_force(row, tracker.store.proofs.of(row.id))
    passed = [result for result in gates if result.verdict == GateVerdict.PASS]
    values = {
        "row": row,
        "contract": contract.fields(row),
        "sections": contract.sections(row.body),
        "proofs": [proof for proof in in_force if proof.commit == row.head and proof.kind not in not_shown],
        "gates": [result for result in passed if result.name not in ("hold", "conflict", "github")],
    }
    text = publishable(tracker, prompts.compose(tracker.rig, "github/pull", values)).replace("<!--", "&lt;!--")
    return f"{OPENING}\n{_closing_line(tracker)}{text[:MOST_BODY]}\n{ENDING}"


def update_body(tracker: PullRequestTracker, pull: PullRequest, gates: Sequence[Gate]) -> None:
    """Replace rig's part of the body, if its markers are still there. What people wrote around it stays."""
    before, opening, rest = pull.body.replace("\r\n", "\n").partition(OPENING)
    old, ending, after = rest.partition(ENDING)
    if not opening or not ending:
        return
    new = body(tracker, gates)
    if new != opening + old + ending:
        tracker.forge.describe(pull.number, before + new + after)


def post_reply(tracker: PullRequestTracker, remarks: Sequence[PullRemark], objectors: Sequence[str]) -> None:
    """Post the summary of the latest rework as a comment, once. It tells `objectors` how to let the merge go on."""
    row = tracker.row
    submissions = stage_progress.submissions(row, tracker.store.assignments.of(row.id))
    if not submissions or not 0 < row.pull.told_at < submissions[-1].started_at:
        return
    latest = submissions[-1]
    marker = f"{pull_requests.OUR_MARK}{row.id}.{latest.id} -->"
    if not any(remark.text.startswith(marker) for remark in remarks):
        reply = prompts.compose(tracker.rig, "github/reply", {"row": row, "hand_in": latest, "objectors": objectors})
        tracker.forge.comment(row.pull.number, f"{marker}\n{publishable(tracker, reply)[:MOST_BODY]}")
