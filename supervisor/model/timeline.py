"""The kinds of entry in a row's timeline."""

from enum import StrEnum


class EntryKind(StrEnum):
    REQUEST = "request"  # The row was filed, or this is what the user said before that.
    COMMENT = "comment"
    QUESTION = "question"  # Any ask: a seat's, or rig's own.
    ANSWER = "answer"
    ASSUMPTION = "assumption"
    WORK = "work"  # A seat took the row, or let go of it.
    COMMANDS = "commands"  # What a seat ran and edited between two other entries.
    VERDICT = "verdict"  # Somebody's judgement.
    CHECK = "check"  # The result of something that was run.
    HOLD = "hold"
    EDIT = "edit"
    MOVE = "move"  # It went back, was blocked, or was given to another seat.
    TROUBLE = "trouble"  # Its seat crashed or got stuck, or git and the store disagree.
    PULL = "pull"
    END = "end"  # It landed, was done in another way, or was cancelled.
    LINK = "link"  # Another row was made to follow it up or to revert it.


class Tone(StrEnum):
    PLAIN = "plain"
    GOOD = "good"
    WARNING = "warning"
    BAD = "bad"
