import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from supervisor.host.terminal_log import Reader

PIECES = [b"\x1b[", b"\x1b", b"?", b";", b"1", b"999", b"65535", b"1049", b"\r\n", b"\xff", "日e\u0301".encode()]


def lines_of(*pieces):
    reader = Reader()
    for piece in pieces:
        reader.feed(piece if isinstance(piece, bytes) else piece.encode())
    return reader.lines()


@pytest.mark.parametrize(
    ("word", "width"), [("cafe\u0301", 4), ("नमस्ते", 4), ("日本", 4), ("か\u3099き", 4), ("⚠\ufe0f", 1)]
)
def test_a_word_that_is_placed_after_another_overwrites_none_of_it(word, width):
    assert lines_of(f"{word}\x1b[{width + 2}Gnext") == [f"{word} next"]


def test_a_character_may_be_cut_between_two_reads():
    data = "日本".encode()
    assert lines_of(data[:2], data[2:]) == ["日本"]


def test_every_line_of_a_flood_is_kept_once():
    lines = [f"line {number}" for number in range(5000)]
    assert lines_of("\r\n".join(lines)) == lines


def test_a_spinner_drops_out_and_lines_that_a_redraw_moves_off_the_screen_stay():
    def frame(first, spinner):
        rows = [*(f"line {number}" for number in range(first, first + 10)), spinner]
        return "\x1b[?2026h\x1b[H" + "\x1b[K\r\n".join(rows) + "\x1b[K\x1b[?2026l"

    frames = [frame(first, f"thinking {first}.{tick}") for first in (0, 3, 9) for tick in range(3)]
    assert lines_of("\x1b[?1049h", *frames) == [*(f"line {number}" for number in range(19)), "thinking 9.2"]


def test_lines_that_repeat_are_kept_as_often_as_they_were_shown():
    lines = [line for number in range(12) for line in (f"step {number}", "passed", "")]
    frames = ["\x1b[H" + "\x1b[K\r\n".join(lines[first : first + 12]) + "\x1b[K" for first in range(0, 25, 4)]
    assert lines_of(*frames) == lines[:-1]


def test_a_box_that_is_drawn_again_under_scrolling_text_drops_out():
    def box(number):
        return "\r\n".join(f"hint {number}.{row}" for row in range(5))

    lines = [f"line {number}" for number in range(300)]
    start = "\r\n".join([*lines[:20], box(19)])
    frames = [f"\x1b[4A\r\x1b[J{lines[number]}\r\n{box(number)}" for number in range(20, 300)]
    assert lines_of(start, *frames) == [*lines, *box(299).split("\r\n")]


def test_a_character_is_not_repeated_thousands_of_times():
    assert lines_of("a\x1b[2b 2024b\x1b[65535b") == ["aaa 2024b"]


def test_a_new_reader_goes_on_from_a_redraw():
    first = Reader()
    first.feed("one\r\ncafe\u0301\r\nthree\x1b[2;6H".encode())
    assert lines_of(first.terminal.redraw(), "two") == ["one", "cafe\u0301 two", "three"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.binary(min_size=1, max_size=1), max_size=60))
def test_no_output_keeps_later_text_from_being_read(pieces):
    assert lines_of(b"".join(pieces), "\x18\x1bcafterwards")[-1] == "afterwards"
