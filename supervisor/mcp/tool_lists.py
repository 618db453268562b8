"""Which tools a seat is offered and which the user's assistant, and what each is told about them."""

from supervisor.mcp import events, messages, queue, stages, team
from supervisor.mcp.tool import Tool

SHARED: list[type[Tool]] = [
    queue.QueueCreate,
    queue.QueueList,
    queue.QueueShow,
    queue.QueueWhy,
    queue.QueueEdit,
    queue.QueueCancel,
    queue.QueueMove,
    queue.QueueHold,
    queue.QueueRelease,
    queue.Gate,
    queue.ProofList,
    team.Seats,
    messages.Send,
    messages.Inbox,
    messages.RoomSay,
    messages.RoomLog,
    queue.QueueComment,
    messages.Rule,
]

FOR_SEAT: list[type[Tool]] = [
    stages.Next,
    stages.Done,
    stages.Approve,
    stages.Reject,
    stages.Block,
    messages.Ask,
    stages.ProofAdd,
    stages.QueueClaim,
    *SHARED,
]

FOR_USER: list[type[Tool]] = [
    team.Summary,
    team.Ps,
    team.Usage,
    messages.Asks,
    messages.Answer,
    events.Wait,
    events.Events,
    team.Capture,
    team.Spawn,
    team.End,
    *SHARED,
]

NAMES = "Each tool is the `rig` command of that name: where a text says `rig queue why 7`, call queue_why."
TO_SEAT = f"You are a seat in a team of coding agents, and `next` shows your row. {NAMES}"
TO_USER = (
    "rig runs a team of coding agents on a git repository. A seat is one agent, and a row is one piece of work, which "
    "lands on the trunk by itself once it is reviewed and tested. You act as the user, so answer an ask only as the "
    f"user has told you to. Start with `summary`. {NAMES}"
)
