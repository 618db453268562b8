"""Reading what the user has typed as an answer.

An agent can read any words. rig cannot read a condition, so words may follow only an option that grants nothing.
"""

import re
from typing import NamedTuple, assert_never

from supervisor.model.ask_kinds import REFUSALS, AskKind, Option, Takes
from supervisor.model.asks import Ask
from supervisor.model.errors import BadInput, RigError
from supervisor.model.text import listed

AFTER_FIRST_WORD = r"([\s.,:;!]+|\Z)"


class Typed(NamedTuple):
    """An answer, split after its first word."""

    word: str  # In lower case.
    gap: str  # The spaces and punctuation that follow it.
    rest: str

    @property
    def says_no(self) -> bool:
        """Say whether it is `no` or `no, WORDS`.

        Without the comma it could be "no problem".
        """
        return self.word == Option.NO and (not self.rest or self.gap.strip(" ") != "")


def read(ask: Ask, text: str) -> str:
    """Return the answer as it is to be stored, or raise an error that says what the ask takes."""
    options = ask.options
    for option in options:
        if option.lower() == text.strip().lower():
            return option
    word, gap, rest = re.split(AFTER_FIRST_WORD, text.strip(), maxsplit=1)
    typed = Typed(word.lower(), gap, rest)
    takes = ask.kind.traits.takes
    match takes:
        case Takes.NOTHING:
            raise RigError(f"Ask {ask.id} takes no answer. It closes once you have done what it says:\n{ask.text}")
        case Takes.WORDS:
            return text
        case Takes.OPTION:
            return _read_option(ask, options, typed) if options else text
        case Takes.OPTION_OR_WORDS:
            return _option_if_any(ask, options[0], typed) or text
        case Takes.GO_AHEAD:
            if typed.says_no:
                raise BadInput(f"Ask {ask.id} is still open. Any answer makes rig try again, so answer when it should.")
            return text
        case _:
            assert_never(takes)


def _read_option(ask: Ask, options: tuple[str, ...], typed: Typed) -> str:
    refusal = next((option for option in options if option in REFUSALS), None)
    chosen = _option_meant(ask, options, refusal, typed)
    if chosen not in options:
        raise BadInput(f"Answer ask {ask.id} with one of: {listed(options)}")
    if typed.rest and chosen != refusal:
        advice = f"Answer `{chosen}` alone"
        if refusal:
            advice += f", or `{refusal}` and then your words"
        raise _words_after_agreeing(ask, chosen, advice)
    return f"{chosen} {typed.rest}".strip()


def _option_meant(ask: Ask, options: tuple[str, ...], refusal: str | None, typed: Typed) -> str:
    """Name the option that the first word stands for. `yes` and `no` count only where one option refuses."""
    if refusal and typed.word == Option.YES:
        return options[0]
    if refusal and typed.says_no:
        return refusal
    if typed.word == Option.NO and ask.kind != AskKind.PAUSE:
        return ""  # Only a pause has a use for the words: they are the reason for its hold.
    return typed.word


def _option_if_any(ask: Ask, option: str, typed: Typed) -> str | None:
    """Return the option if that is the answer, and None if the answer is words for a seat."""
    if typed.word not in (option, Option.YES):
        return None
    if typed.rest:
        raise _words_after_agreeing(ask, option, f"Answer `{option}` alone, or begin your words in another way")
    return option


def _words_after_agreeing(ask: Ask, option: str, advice: str) -> BadInput:
    return BadInput(
        f"Ask {ask.id} is still open: `{option}` takes effect at once, so no words may follow it. {advice}."
    )
