"""Marking a payload's string as one of an enum's values."""

from enum import StrEnum


class Choices:
    """Put this in `Annotated[str, ...]`, and the OpenAPI document lists the values. It needs no import of pydantic."""

    def __init__(self, enum: type[StrEnum]) -> None:
        self.enum = enum

    def __get_pydantic_json_schema__(self, *_: object) -> dict[str, object]:
        return {"type": "string", "enum": [member.value for member in self.enum]}
