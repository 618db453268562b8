"""The limits at which rig cuts, waits or gives up, and so has nothing to refuse.

Each names the constant that must equal the manual's figure, or the test that goes past it, or both.
"""

from typing import NamedTuple


class Bound(NamedTuple):
    line: str
    stated: str
    constant: str = ""
    test: str = ""  # Its file, and how its name starts.


HERE = "limits/test_bounds.py::"
CUT = HERE + "test_a_recorded_text"
RATE = "web/test_api.py::test_a_flood_is_refused"
LOG = "landing/test_fresh_clone.py::test_a_log_keeps_the_head_and_the_tail"
BOUNDS = [
    Bound("Seats", "1,270", test=HERE + "test_a_machine_has_ports"),
    Bound("Comments on lines", "12 lines", "work.diff_lines.MOST_QUOTED"),
    Bound("Comments on lines", "200 characters", "work.diff_lines.LONGEST_LINE"),
    Bound("Files attached", "About 5 MiB through the API, and 11 MiB", test=HERE + "test_attachments_fit"),
    Bound("Documents that", "40", "imports.gathering.MOST_BESIDE", HERE + "test_only_so_many_documents"),
    Bound("The record of", "1,000 actions", "rules.actions.MOST_ACTIONS", "seats/test_recording.py::test_odd_and"),
    Bound("A command in that record", "The first 500 and the last 1,500", test=CUT),
    Bound("One turn of a pane", "8,000 characters", "rules.actions.MAX_SCREEN", CUT),
    Bound("A file that is locked", "512 KiB", "work.locked_files.MAX_SOURCE_SIZE"),
    Bound("A test file that is read", "512 KiB", "landing.change.MAX_SOURCE_SIZE"),
    Bound("Failing tests", "50", "landing.known_failures.MAX_FAILURES"),
    Bound("The setup command", "1 hour", "seats.worktree_setup.SETUP_SECONDS"),
    Bound("The teardown command", "5 minutes", "seats.worktree_setup.TEARDOWN_SECONDS"),
    Bound("The log of", "2 MiB", "host.capped_log.HEAD", LOG),
    Bound("The log of", "2 MiB", "host.capped_log.TAIL", LOG),
    Bound("A push", "10 minutes", "host.git.runner.TIMEOUT"),
    Bound("A request to a submodule", "2 minutes", "host.git.fetchable.SECONDS"),
    Bound(
        "The trial signature",
        "10 seconds",
        "host.git.signing.PATIENCE",
        "landing/test_user_checkout.py::test_a_signer_that_waits",
    ),
    Bound("Landed rows", "20", "work.lost_landings.LATEST"),
    Bound("Landed rows", "320", "work.lost_landings.FURTHEST"),
    Bound("Landed rows", "2,000", "work.store_recovery.MOST_LANDINGS"),
    Bound("An idempotency key", "7 days", "web.idempotency.KEPT"),
    Bound("Rate", "3,000 requests", "web.rate_limits.BURST", RATE),
    Bound("Rate", "50 a second", "web.rate_limits.PER_SECOND", RATE),
    Bound("The `timeout`", "50 seconds", test=HERE + "test_a_tool_waits"),
    Bound("Calls at the same time", "64", "mcp.server.MAX_CALLS"),
    Bound("Open rows", "500", "views.dashboard.MOST_ROWS"),
    Bound("A diff", "400,000 characters", "ops.diffs.MAX_DIFF", "ops/test_diffs.py::test_a_row_is_shown"),
    Bound("A terminal", "300 lines", "web.board.TERMINAL_LINES"),
    Bound("A room", "200 posts", "web.pages.MOST_POSTS", "web/test_board.py::test_a_room_marks"),
    Bound("security.md", "200,000 characters", "guard.shell_state.MAX_TEXT", "guard/test_verdicts.py::test_past_a"),
    Bound("security.md", "64 levels", "guard.shell_state.MAX_DEPTH", "guard/test_verdicts.py::test_past_a"),
    Bound("how-to/sources.md", "3,000 items", "sources.listing.MOST_ITEMS"),
    Bound("how-to/sources.md", "32 MiB", "sources.listing.MOST_BYTES"),
    Bound("how-to/sources.md", "65,536 characters", "sources.listing.MOST_BODY"),
    Bound("how-to/sources.md", "10 such asks", "sources.approval.MOST_OPEN", "sources/test_commands.py::test_a_flood"),
    Bound("how-it-works/messages.md", "16 KiB", "rules.envelope.MAX_TYPED", "seats/test_delivery.py::test_a_long"),
    Bound("how-it-works/messages.md", "8 KiB", "rules.envelope.MAX_PREFACE"),
    Bound("how-it-works/hosts.md", "10 MiB", "cluster.work_sync.MAX_FILE"),
    Bound("how-it-works/check.md", "32 MiB", "host.runner_reports.MOST_OUTPUT"),
    Bound("how-it-works/check.md", "64 MiB", "host.runner_reports.MOST_BYTES"),
    Bound("how-it-works/check.md", "500,000 lines", "host.runner_reports.MOST_LINES"),
    Bound("how-it-works/check.md", "20,000 folders", "host.runner_reports.survey.MOST_FOLDERS"),
    Bound("how-it-works/github.md", "3,000 checks", "forge.interface.MOST_ENTRIES"),
    Bound("how-it-works/github.md", "200 issues", "ops.pull_requests.MAX_ISSUES"),
    Bound("how-it-works/bounds.md", "1,000", "rules.seat_limits.MOST_FILED"),
]
