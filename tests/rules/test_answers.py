"""What the user types as an answer, read as they meant it."""

import pytest

from supervisor.model.ask_kinds import REFUSALS, AskKind, Takes
from supervisor.model.asks import Ask
from supervisor.model.errors import BadInput, RigError
from supervisor.rules.answers import read

WITH_A_REFUSAL = {
    AskKind.APPROVAL: ("approve", "reject"),
    AskKind.PLAN: ("approve", "reject"),
    AskKind.OVERRIDE: ("grant", "refuse"),
    AskKind.FOLDER: ("grant", "deny"),
    AskKind.FALLBACK: ("yes", "no"),
    AskKind.UNTESTED: ("yes", "no"),
    AskKind.FAILING: ("accept", "no"),
    AskKind.PAUSE: ("continue", "no"),
}
NEGATIVE = ("no", "No.", "no, not yet", "no way", "nope", "not now", "don't", "never", "stop", "wait", "cancel", "n")


def ask_of(kind, *options):
    return Ask("shop", kind, "May it?", id=3, options=options or kind.traits.options)


@pytest.mark.parametrize("kind", WITH_A_REFUSAL)
def test_only_a_bare_option_agrees_and_words_may_follow_a_refusal(kind):
    agreement, refusal = WITH_A_REFUSAL[kind]
    ask = ask_of(kind)
    assert read(ask, f" {agreement.title()}.\n") == read(ask, "yes") == agreement
    assert read(ask, "No") == refusal
    for word in (agreement, "yes"):
        for rest in (" only after the tests", ", but later", "\nnot yet", "?"):
            with pytest.raises(BadInput):
                read(ask, word + rest)
    for gap in (", ", "\n", ":"):
        assert read(ask, f"{refusal}{gap}add tests") == read(ask, f"no{gap}add tests") == f"{refusal} add tests"
    with pytest.raises(BadInput, match=f"one of: {agreement}.*{refusal}"):
        read(ask, "sounds fine")


@pytest.mark.parametrize("kind", [kind for kind in AskKind if kind.traits.options])
def test_a_negative_answer_never_chooses_an_option_that_agrees(kind):
    ask = ask_of(kind)
    agreeing = set(kind.traits.options) - set(REFUSALS)
    for text in NEGATIVE:
        try:
            answered = ask._replace(answer=read(ask, text))
        except BadInput:
            continue
        assert answered.chosen not in agreeing


def test_no_and_a_space_refuses_only_a_pause():
    assert read(ask_of(AskKind.PAUSE), "no too risky") == "no too risky"
    for kind in (AskKind.APPROVAL, AskKind.UNTESTED):
        with pytest.raises(BadInput):
            read(ask_of(kind), "no problem")


@pytest.mark.parametrize("kind", [AskKind.LOGIN, AskKind.LIMIT, AskKind.RED])
def test_no_does_not_make_rig_try_again(kind):
    assert read(ask_of(kind), "logged in") == "logged in"
    with pytest.raises(BadInput, match="still open"):
        read(ask_of(kind), "No, not yet")


def test_an_ask_with_no_refusal_takes_only_its_options_and_a_question_takes_anything():
    for text in ("no", "yes", "restart after lunch", "..."):
        with pytest.raises(BadInput):
            read(ask_of(AskKind.FAULT, "retry", "restart"), text)
    assert read(ask_of(AskKind.QUESTION, "retry", "restart"), "restart after lunch") == "restart after lunch"


def test_words_that_begin_as_an_agreement_to_close_a_row_are_refused():
    ask = ask_of(AskKind.EXIT)
    assert [read(ask, text) for text in ("Close.", "yes", "don't close it")] == ["close", "close", "don't close it"]
    for text in ("Yes, close it.", "close the file first"):
        with pytest.raises(BadInput, match="`close` alone"):
            read(ask, text)


def test_an_ask_that_takes_no_answer_says_so():
    assert AskKind.DIALOG.traits.takes == Takes.NOTHING
    with pytest.raises(RigError, match="takes no answer"):
        read(ask_of(AskKind.DIALOG), "yes")
