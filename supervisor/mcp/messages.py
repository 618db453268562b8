"""The tools for messages, asks and the room."""

from typing import ClassVar

from supervisor.client.waiting import trouble
from supervisor.mcp.tool import Count, Number, OnRig, Tool, ToolCall, Waiting, WithFiles, about
from supervisor.model.errors import BadInput, RigError
from supervisor.model.text import listed
from supervisor.ops import asks, messages, rig_scope, rooms, standing_rules
from supervisor.views.asks import AskView
from supervisor.views.messages import MessageView
from supervisor.views.rooms import AnsweredPostView, NewPostView, PostView
from supervisor.views.settings import RuleView


def _follow(tool_call: ToolCall, sent: list[MessageView], *, reply: bool) -> list[MessageView]:
    """Wait for the receipts or the answers. On a failure the client gets only the error, so that names every
    message.
    """
    sent = tool_call.answers(sent) if reply else tool_call.receipts(sent)
    errors = [trouble(message, reply=reply) for message in sent]
    lines = [str(error) for error in errors if error]
    if not lines:
        return sent
    if len(sent) > 1:
        lines.append(f"The messages sent are {listed(message['id'] for message in sent)}.")
    raise RigError("\n".join(lines))


class Send(WithFiles, Waiting):
    """Send a message to a seat. It is typed as a prompt when the seat is between turns. Give exactly one of seat,
    pod and all. If a wait times out, the message will still arrive: do not send it again. If the seat is working on
    a row or has just submitted one, the message becomes part of that row.
    """

    text: str
    seat: str | None = about("A seat's name, like impl-codex-1.")
    pod: str | None = about("Every agent in this pod.")
    all: bool = about("Every agent in the rig.", False)
    now: bool = about("Type it even during a turn.", False)
    separate: bool = about("Do not add the message to the seat's row.", False)
    wait: bool = about("Wait until the agent has received it.", False)
    reply: bool = about("Wait for the seat's turn to end, and return its answer.", False)

    def run(self, tool_call: ToolCall) -> MessageView | list[MessageView]:
        if sum(map(bool, (self.seat, self.pod, self.all))) != 1:
            raise BadInput("Say who it is for, with exactly one of seat, pod and all.")
        sent = tool_call.call(
            messages.send, self.text, self.seat, self.pod or None, self.rig, self.now, self.separate, self.uploads()
        )
        if self.wait or self.reply:
            sent = _follow(tool_call, sent, reply=self.reply)
        return sent[0] if self.seat else sent


class Inbox(OnRig):
    """List the latest messages, or read one in full with its answer."""

    effect = "reads"
    numbered: ClassVar = {"id": rig_scope.MESSAGE}
    id: Number | None = about("The message to read.")
    seat: str | None = about("Only those to this seat. A seat sees its own by default.")
    before: Number | None = about("List the latest before this one.")
    limit: Count = 20

    def run(self, tool_call: ToolCall) -> MessageView | list[MessageView]:
        if self.id is None:
            page = tool_call.call(messages.list_messages, self.rig, self.seat, before=self.before, limit=self.limit)
            return page["items"]
        return tool_call.call(messages.show, [self.id])[0]


class Ask(Tool):
    """Ask what only the user can decide, then end your turn. Your work is kept, and the answer comes as a message."""

    text: str
    options: list[str] = about("Possible answers.", [])
    lead: bool = about("Let the lead answer, if the team has one.", False)
    assume: str | None = about("Do not wait: go on as if this were the answer. The user sees it later.")

    def run(self, tool_call: ToolCall) -> AskView:
        return tool_call.call(asks.ask, self.text, self.options, self.lead, self.assume)


class Asks(OnRig):
    """List the questions and approvals that are waiting for the user."""

    effect = "reads"
    all: bool = about("Include closed asks.", False)

    def run(self, tool_call: ToolCall) -> list[AskView]:
        return tool_call.call(asks.list_asks, self.rig, self.all)["items"]


class Answer(WithFiles, OnRig):
    """Pass on the user's answer to an ask. It can approve a merge or grant access, so never decide it yourself."""

    effect = "destroys"
    numbered: ClassVar = {"id": rig_scope.ASK}
    id: Number = about("The ask.", ...)
    text: str = about("The answer: one of the ask's options, if it has any. Add a reason only to a refusal.", ...)

    def run(self, tool_call: ToolCall) -> AskView:
        return tool_call.call(asks.answer, self.id, self.text, self.uploads())


class Rule(OnRig):
    """Add a rule that every seat must follow, including future seats. Use the user's own words, in complete
    sentences.
    """

    text: str

    def run(self, tool_call: ToolCall) -> RuleView:
        return tool_call.call(standing_rules.add, self.text, self.rig)


class RoomSay(Waiting):
    """Say something in the team's chat. Only those named with @seat, @pod or @all are woken to answer."""

    text: str
    wait: bool = about("Wait for those named, and return their replies.", False)

    def run(self, tool_call: ToolCall) -> NewPostView | AnsweredPostView:
        post = tool_call.call(rooms.say, self.text, self.rig)
        if not (self.wait and post["to"]):
            return post
        answered: AnsweredPostView = {**post, "replies": list(tool_call.replies(post))}
        return answered


class RoomLog(OnRig):
    """Read the latest posts in the team's chat."""

    effect = "reads"
    since: Number | None = about("Read the posts after this one instead.")
    before: Number | None = about("Read the latest before this one.")
    limit: Count = 50

    def run(self, tool_call: ToolCall) -> list[PostView]:
        return list(tool_call.call(rooms.log, self.rig, self.since, self.limit, self.before)["posts"])
