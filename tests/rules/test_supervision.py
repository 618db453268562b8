import pytest
from hypothesis import given
from hypothesis import strategies as st

from supervisor.model.errors import BadInput
from supervisor.model.seats import ContextUsage, Escalation, Launch, LaunchCause, Limit, LimitKind, Quota, ToolCalls
from supervisor.model.settings import Amount
from supervisor.rules import budget, escalation, idleness, limit_retries, progress, stuck
from supervisor.rules.escalation import EscalationStep
from supervisor.rules.screen import Screen, box_holds_only
from supervisor.rules.stuck import ProgressSigns
from tests.support.records import RULES, seat

NOW = 100_000
LONG_AGO = NOW - RULES.stuck_after
LAUNCH = Launch("id", "ann", "host", LaunchCause.ASKED, 0, turn_at=LONG_AGO)
SILENT = ProgressSigns(since=LONG_AGO, probed_at=NOW)


def state(pulse, launch=LAUNCH, stuck_since=None):
    return stuck.judge(pulse, launch, stuck_since, RULES, NOW).state


def test_silence_is_stuck_only_once_every_witness_has_been_asked():
    assert state(SILENT) == "stuck"
    assert state(SILENT._replace(probed_at=0)) is None
    assert state(SILENT._replace(trouble="git failed")) == "unknown"


@pytest.mark.parametrize("witness", ["hook", "output", "row", "tree", "cpu"])
def test_any_one_witness_clears_a_seat(witness):
    assert state(SILENT._replace(**{witness: LONG_AGO + 1})) is None
    assert state(SILENT._replace(**{witness: NOW}), stuck_since=NOW - 1) is None


def test_a_new_supervisor_does_not_unstick_a_seat():
    assert state(ProgressSigns(since=NOW), stuck_since=NOW - 60) == "stuck"


def test_a_child_that_is_busy_for_ever_meets_max_turn_in_a_turn_or_out_of_one():
    busy = ProgressSigns(since=NOW - RULES.max_turn, cpu=NOW, probed_at=NOW)
    assert state(busy) is None
    assert state(busy, LAUNCH._replace(turn_at=busy.since)) == state(busy, LAUNCH._replace(turn_at=None)) == "stuck"


def test_a_circle_of_several_calls_is_stuck_however_busy_it_looks():
    calls = ToolCalls()
    for digest, at in zip("abababab", [LONG_AGO] * 7 + [NOW], strict=True):
        calls = progress.after_call(calls, digest, "make", at)
    busy = SILENT._replace(hook=NOW, output=NOW, cpu=NOW)
    assert state(busy, LAUNCH._replace(calls=calls)) == "stuck"
    assert state(busy, LAUNCH._replace(calls=progress.after_call(calls, "c", "edit", NOW))) is None
    assert state(busy, LAUNCH._replace(calls=calls._replace(repeated_at=LONG_AGO + 5))) is None


def test_spinners_clocks_and_counters_are_masked():
    assert progress.mask("⠋ Thinking (12s · 1.2k tokens)") == progress.mask("⠙ Thinking (1m 3s · 40k tokens)")


@given(st.lists(st.booleans(), min_size=40, max_size=40), st.booleans())
def test_the_ladder_ends_in_an_ask_even_if_files_keep_changing(edits, stand_in):
    climbed = Escalation()
    steps = []
    for at, edited in enumerate(edits, 1):
        climbed = escalation.current(climbed, 0, at * edited)
        step = escalation.due(climbed, stuck=True, idle_for=0, stand_in=stand_in, rules=RULES, waited=RULES.stuck_after)
        if step:
            climbed = escalation.after_step(climbed, step, 0, at)
            steps.append(step)
    assert steps[-1] == EscalationStep.ASK
    assert len(steps) <= escalation.MAX_STEPS + 1


def test_each_step_is_given_time_to_work():
    assert (
        escalation.due(
            Escalation(1, 1), stuck=True, idle_for=0, stand_in=True, rules=RULES, waited=RULES.stuck_after - 1
        )
        is None
    )


def test_backoff_grows_to_a_cap_while_the_refusals_go_on():
    limit = Limit()
    now = NOW
    waits = []
    for _ in range(7):
        limit = limit_retries.entered(limit, LimitKind.USAGE, "", None, RULES, now)
        waits.append(limit.until - now)
        now = limit.until
        limit = limit._replace(until=0, tried_at=now)
    assert waits == [60, 120, 240, 480, 960, 1800, 1800]
    assert limit_retries.entered(limit, LimitKind.USAGE, "", now - 1, RULES, now + 3600).until == now + 3660


def test_only_a_full_window_that_is_still_to_reset_says_when_to_try():
    limit = Limit(LimitKind.USAGE, at=NOW, until=NOW + 60)
    assert limit_retries.resumes_at(limit, {"5h": Quota(100, NOW - 1), "7d": Quota(40, NOW + 9000)}) == NOW + 60
    assert limit_retries.resumes_at(limit, {"5h": Quota(100, NOW + 5000)}) == NOW + 5000 + limit_retries.RESET_MARGIN


def test_an_unknown_context_is_not_relayed_and_relays_on_one_row_are_bounded():
    assert idleness.is_context_full(seat("ann", usage=ContextUsage(context=90)), RULES)
    assert not idleness.is_context_full(seat("ann"), RULES)
    assert [idleness.relayed_enough([LAUNCH, *[LAUNCH._replace(cause=LaunchCause.RELAY)] * n]) for n in (2, 3)] == [
        False,
        True,
    ]


@pytest.mark.parametrize(
    ("texts", "amount"),
    [
        (["$20"], (20, 0)),
        (["2.50 USD"], (2.5, 0)),
        (["$1,500"], (1500, 0)),
        (["500 tokens"], (0, 500)),
        (["$5", "1.5M tokens"], (5, 1_500_000)),
        (["None"], (0, 0)),
    ],
)
def test_a_budget_as_people_write_it(texts, amount):
    assert budget.parse(texts) == Amount(*amount)


@pytest.mark.parametrize("text", ["0", "20", "200000", "1.5M", "-5", "2,5", "5 euros", ""])
def test_a_budget_that_cannot_be_meant_is_refused(text):
    with pytest.raises(BadInput):
        budget.parse([text])


def test_a_small_cost_does_not_look_free():
    assert [budget.words(Amount(dollars=cost)) for cost in (0.004, 0.006, 1200)] == ["<$0.01", "$0.01", "$1,200.00"]


def test_a_draft_that_only_ends_in_the_command_to_quit_is_the_users():
    lines = ("ask: bye", "ask: good bye", "ask:")
    found = [box_holds_only(Screen((line,), len(line), 0, ""), {"ready": r"^ask:\s*$"}, "bye") for line in lines]
    assert found == [True, False, False]
