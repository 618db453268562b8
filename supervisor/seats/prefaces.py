"""What rig says in front of a message: the seat's news, which row the message is part of, and where its files are."""

from supervisor.context import Context
from supervisor.inbox import news
from supervisor.model.messages import Message, News
from supervisor.seats import attachments
from supervisor.spec import prompts


def of(context: Context, message: Message) -> tuple[News, ...]:
    """Return the notes that go in front of a message, if it is typed now."""
    seat = context.seat(message.seat)
    preface = list(news.due(seat))
    row = context.store.rows.get(message.joined) if message.joined else None
    if row:
        preface.append(News(prompts.render("notices/joined", context.rig(seat.rig), seat, row=row)))
    for stored in message.files:
        preface.append(News(f"This message has a file, for you to open: {attachments.copy_for(context, seat, stored)}"))
    return tuple(preface)
