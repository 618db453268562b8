import pytest

from supervisor.model.seats import Seat
from supervisor.model.settings import SeatSpec
from supervisor.rules import mentions

SEATS = [
    Seat(f"{pod}-{member}@shop", "shop", pod, member, "implementer", runtime, "", SeatSpec())
    for pod, member, runtime in [
        ("impl", "builder-1", "claude"),
        ("impl", "builder-2", "claude"),
        ("review", "codex", "codex"),
        ("impl", "server", "terminal"),
    ]
]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("@Codex, and (@impl.builder-1).", ["review-codex", "impl-builder-1"]),
        ("@impl: go", ["impl-builder-1", "impl-builder-2"]),
        ("@builder", ["impl-builder-1", "impl-builder-2"]),
        ("**@all**", ["impl-builder-1", "impl-builder-2", "review-codex"]),
        ("ask @codex/@builder-2", ["review-codex", "impl-builder-2"]),
        ("@builder-1,@builder-2;@codex", ["impl-builder-1", "impl-builder-2", "review-codex"]),
        ("@codex@shop and `@builder`", ["review-codex"]),
    ],
)
def test_who_is_mentioned(text, named):
    assert mentions.mentions(text, SEATS, "shop") == ([f"{name}@shop" for name in named], [])


@pytest.mark.parametrize(
    "text",
    [
        "@codex(urgent)",
        "请@codex",
        "请@codex看一下",
        "これは@codexさんへ",
        "见https://example.com/a，请@codex",
        "> @codex",
        "_@codex_",
        "@codex--now",
        "@codex- now",
        "@codex's turn",
        "done...@codex",
        "you/@codex",
        "cc:@codex!",
        "«@codex»",
        "```a``` @codex",
        "```\n@all\n```\n@codex",
    ],
)
def test_a_mention_is_found_whatever_is_round_it(text):
    (found,) = mentions.find(text, mentions.agents_among(SEATS), "shop")
    assert (text[found.start : found.end], found.seats) == ("@codex", ["review-codex@shop"])


@pytest.mark.parametrize(
    "text",
    [
        "a@codex.example josé@codex.example a_@impl.builder ssh me@codex",
        "@codex/sdk @codex() @codex@social.example \\@codex @@ -1 +1 @@",
        "https://example.com/@codex example.com/@codex",
        "`@codex` ``@codex``",
        "```sh\n@all\n```",
        "  ~~~\n@all\n",
    ],
)
def test_addresses_and_code_stay_text(text):
    assert mentions.mentions(text, SEATS, "shop") == ([], [])


def test_a_name_with_a_rig_is_only_ever_that_rigs():
    seats = [*SEATS, SEATS[0]._replace(name="impl-builder-1@blog", rig="blog")]
    assert mentions.mentions("@builder-1 @code", seats, "blog") == (["impl-builder-1@blog"], ["code"])
    assert mentions.mentions("@impl-builder-1@shop.", seats, "blog") == (["impl-builder-1@shop"], [])
    assert mentions.mentions("@codex @builder@nowhere", seats, "blog") == ([], ["codex", "builder@nowhere"])


@pytest.mark.parametrize(
    ("text", "agrees"),
    [
        ("Fine.\n**Verdict:** agree.", True),
        ("VERDICT: DISSENT\nOn reflection:\n    VERDICT: AGREE", True),
        ("VERDICT: AGREE, but only with an index", False),
        ("VERDICT: AGREE\nLEAD: codex\nbut only with an index", False),
        ("**VERDICT:**\nAgree\n\n**LEAD:** codex", True),
        ("VERDICT: DISAGREE", False),
        ("I agree with all of it", False),
        ("They wrote:\n> VERDICT: AGREE", False),
        (None, False),
    ],
)
def test_only_a_plain_yes_is_agreement(text, agrees):
    position = mentions.position(text, SEATS)
    assert (position.agrees, bool(position.why)) == (agrees, not agrees)


def test_a_caucus_ends_at_the_first_unanimous_verdict_or_after_five_rounds_and_only_all_votes_elect():
    yes = mentions.position("VERDICT: AGREE\nLEAD: @Codex.", SEATS)
    no = mentions.position("VERDICT: DISSENT - no", SEATS)
    assert [mentions.settled({"a": yes, "b": yes}, round) for round in (1, 2)] == [False, True]
    assert [mentions.settled({"a": yes, "b": no}, round) for round in (4, 5)] == [False, True]
    assert (mentions.elected({"a": yes, "b": yes}), mentions.elected({"a": yes, "b": no})) == (
        "review-codex@shop",
        None,
    )


def test_a_dissent_keeps_all_its_reasons():
    why = mentions.position("VERDICT: DISSENT, twice:\n1. It races.\n2. It is slow.\nLEAD: codex", SEATS).why
    assert why == "twice:\n1. It races.\n2. It is slow."
