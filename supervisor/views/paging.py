"""Lists that are read a page at a time.

Every such operation takes `since` and `limit`. With `since`, the page has the first items after that id. Without it,
the page has those that a person would want first, which is usually the latest. Items are always oldest first.
"""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from typing_extensions import TypedDict

Item = TypeVar("Item")
Record = TypeVar("Record")

LARGEST_PAGE = 1000


class Page(TypedDict, Generic[Item]):
    items: list[Item]
    more: bool  # The limit has left some out.


def page_of(records: Sequence[Record], limit: int, view: Callable[[Record], Item], *, latest: bool) -> Page[Item]:
    """Make a page from records that were read, oldest first, with a limit of one more than `limit`."""
    surplus = max(0, len(records) - limit)
    kept = records[surplus:] if latest else records[:limit]
    return {"items": [view(record) for record in kept], "more": surplus > 0}
