"""The migration that fills in fields from the sentences that earlier versions stored."""

import pytest

from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.messages import Message
from supervisor.model.missions import Plan
from supervisor.model.rooms import Post
from supervisor.model.rows import Assignment
from supervisor.model.seats import ReasonCode
from supervisor.store import database
from tests.store.test_store import open_store  # noqa: F401
from tests.support.records import row, seat

pytestmark = pytest.mark.both_engines

VERSION = database.migrations().index("013_typed_reasons.sql")
ADDED = {
    "seats": ["reason_code"],
    "messages": ["keys_unread"],
    "assignments": ["reopened"],
    "posts": ["caucus_topic"],
    "rows": ["pause_is_step", "follows_up"],
    "asks": ["reason", "verify"],
}
COMMIT = "0123456789abcdef"
SEAT_REASONS = {
    "ready": ReasonCode.READY,
    "ready; it has been reminded": ReasonCode.NONE,
    "the input box holds a draft": ReasonCode.UNSENT_TEXT,
    "the input box holds a draft; it has been reminded": ReasonCode.UNSENT_TEXT,
    "waiting for its hooks to fire": ReasonCode.AWAITS_HOOKS,
}
FOLLOWED_UP = {
    "Follow up row 12: and: this": 12,
    "Follow up row twelve: this": None,
    "Follow up row 12 and 13: this": None,
    "Follow up row 99999999999999999999: this": None,
    "Follow up row 12": None,
    "Row 12: this": None,
}
OVERRIDE = "ann asks to override the scope gate of row 1 (Row 1), for 0123456789ab only: it's\nneeded"
WIDENING = "\n`always` adds those files to the row's scope, so that it need not ask again."
COMMANDS = """

Commands that rig runs on this machine, as you, and that must exit 0
  Task 1.1: grep "a: b" é\\n
  Task line 7: make test"""


def migrate(store, mocker):
    with store.transaction():
        store.database.query("DROP INDEX follow_ups_of_a_row")
        for table, columns in ADDED.items():
            for column in columns:
                store.database.query(f'ALTER TABLE "{table}" DROP COLUMN {column}')
    mocker.patch.object(store.database, "known", database.migrations()[: VERSION + 1])
    mocker.patch.object(store.database, "stored_version", return_value=VERSION)
    store.database.migrate()


def test_seats_messages_rows_and_posts_keep_their_meaning(open_store, mocker):  # noqa: F811
    store = open_store()
    for number, reason in enumerate(SEAT_REASONS):
        store.seats.add(seat(f"seat-{number}", reason=reason, port=number))
    for reason in ("the agent has not read the keys that were typed before", "a dialog is open"):
        store.messages.add(Message("shop", "seat-0", "human", "Hello", 0, reason=reason))
    for number, summary in enumerate(FOLLOWED_UP, 1):
        store.rows.add(row(number, summary=summary))
    store.rows.add(row(21, pause="till has reached the step 'Count'"))
    store.rows.add(row(22, pause="till has reached the end of Phase 1"))
    for summary in ("the user added to it", "Built it"):
        store.assignments.add(Assignment(1, "seat-0", "north", "build", "", "", 0, ended_at=1, summary=summary))
    for sender in ("rig", "council-codex"):
        store.posts.add(Post("shop", "main", sender, "The planners go into caucus on: Cash?", (), 0))

    migrate(store, mocker)

    assert {one.reason: one.reason_code for one in store.seats.all("shop")} == SEAT_REASONS
    assert [message.keys_unread for message in store.messages.pending()] == [True, False]
    assert {one.summary: one.follows_up for one in store.rows.open("shop") if not one.pause} == FOLLOWED_UP
    assert [store.rows.get(number).pause_is_step for number in (21, 22)] == [True, False]
    assert [past.reopened for past in store.assignments.of(1)] == [True, False]
    assert [post.caucus_topic for post in store.posts.latest("shop", 2)] == ["Cash?", ""]


def test_open_asks_keep_what_their_answers_need(open_store, mocker):  # noqa: F811
    store = open_store()
    plan = "**Thread:** the till\n- [ ] Count"
    for kind, text, subject in (
        (AskKind.OVERRIDE, OVERRIDE, None),
        (AskKind.OVERRIDE, OVERRIDE + WIDENING, None),
        (AskKind.PAUSE, "till has reached a gate. Answer `continue` to let it go on, or `no` to put it on hold.", None),
        (AskKind.RED, "main fails the check by itself, and row 3 will not fix it. Answer when you have.", None),
        (AskKind.PLAN, "ann proposes this plan.", plan),
        (AskKind.PLAN, f"ann proposes this plan.{COMMANDS}", plan),
    ):
        last = store.asks.add(Ask("shop", kind, text, commit=COMMIT, subject=subject))
    kept = store.plans.add(Plan("shop", "the till", "- [ ] Count", ask_id=last.id))

    migrate(store, mocker)

    override, widening, pause, red, bare_plan, plan_with_commands = store.asks.open()
    assert override.reason == widening.reason == "it's\nneeded"
    assert (pause.subject, pause.options, red.subject) == ("till has reached a gate", ("continue", "no"), "main")
    assert (bare_plan.verify, plan_with_commands.verify) == ((), ('grep "a: b" é\\n', "make test"))
    assert store.plans.proposed_in(bare_plan)._replace(id=0) == Plan("shop", "the till", plan, ask_id=bare_plan.id)
    assert store.plans.where("ask_id = ?", last.id) == [kept]
