"""The tokens that a row costs, against the same task and the same review typed into the bare CLIs.

No vendor's tokenizer can be had offline, so a token here is a word or a sign of what the model is sent.
"""

import json
import os
import re
from collections import Counter
from contextlib import closing
from typing import NamedTuple

from supervisor.runtimes.scripted_model.exchange import Reply
from tests.support.model_server import Model
from tests.support.world import World, until

ROWS = 20
APART = 2  # In this row, the builder makes a call of its own for `rig done`.
TARGET = 1.15
LIBRARY = "".join(f"def price_{number}(items):\n    return sum(items) * {number}\n\n\n" for number in range(40))
TASK = "Ticket {}: add a function that rounds a price to whole cents, with a test."
REVIEW = "Review the change on this branch for ticket {}, and say whether it can be merged."
BUILD_STEPS = (
    "git log --oneline -3; ls",
    "cat prices.py",
    "grep -n round *.py; cat check.sh",
    "printf 'def rounded(price):\\n    return round(price, 2)\\n' >cents_{0}.py",
    "printf 'from cents_{0} import rounded\\nassert rounded(1.234) == 1.23\\n' >try_{0}.py",
    "sh check.sh",
    "git add . && git commit -qm 'Round prices'",
)
REVIEW_STEPS = ("git show --stat HEAD", "git diff HEAD~", "cat prices.py", "sh check.sh")
DONE = "rig done --summary 'Added rounded(), and ran the check'"
APPROVE = "rig approve --summary 'It rounds to cents, and the check passes'"
BARE = {
    "claude": "claude --permission-mode manual --allowedTools Bash",
    "codex": "codex --no-daemon -s workspace-write -a never -c check_for_update_on_startup=false "
    """-c 'projects={{"{repo}"={{trust_level="trusted"}}}}' --add-dir {repo}/.git""",
}
READY = {"claude": "❯", "codex": "/shop"}


class Call(NamedTuple):
    ticket: int
    is_review: bool
    step: int
    text: str  # In the order in which a provider's cache reads it.


def said(value):
    """The words of a request, without its ids and its marks for the cache."""
    if isinstance(value, dict):
        skipped = ("id", "call_id", "tool_use_id", "cache_control")
        return " ".join(f"{key} {said(item)}" for key, item in value.items() if key not in skipped)
    return " ".join(map(said, value)) if isinstance(value, list) else str(value)


def in_order(body):
    return said([body.get(key, "") for key in ("tools", "system", "instructions", "messages", "input")])


def ticket_in(text):
    """The latest, since earlier ones are in the git log."""
    return max(map(int, re.findall(r"(?i)ticket (\d+)", text)))


def in_common(one, other):
    return len(os.path.commonprefix([one, other]))  # noqa: RUF071


def tokens(text):
    return len(re.findall(r"\w+|[^\w\s]", text))


class Worker(Model):
    """Runs the same commands whoever asks, and then the one that a brief adds."""

    def __init__(self):
        super().__init__()
        self.calls = []
        self.asides = Counter()  # The tokens of the calls that a CLI makes for itself, by ticket.
        self.answers = 0

    def reply(self, request):
        if request.is_aside:
            self.asides[ticket_in(request.text)] += tokens(in_order(request.body))
            return Reply(self.side_answer)
        body = request.body
        conversation = json.dumps(body.get("messages") or body["input"])
        ticket = ticket_in(conversation)
        is_review = bool(re.search(r"Review (row \d|the change on this branch for)", conversation))
        steps = [step.format(ticket) for step in (REVIEW_STEPS if is_review else BUILD_STEPS)]
        if "[rig message" in conversation and is_review:
            steps.append(APPROVE)  # It must first read what the check said.
        elif "[rig message" in conversation:
            steps[-1:] = [steps[-1], DONE] if ticket == APART else [f"{steps[-1]} && {DONE}"]
        step = len(re.findall(r'"type": "(?:tool_result|\w+_call_output)"', conversation))
        self.calls.append(Call(ticket, is_review, step, in_order(body)))
        if step < len(steps):
            return Reply(run=steps[step])
        self.answers += 1
        return Reply()

    def spent(self, ticket):
        return self.asides[ticket] + sum(tokens(call.text) for call in self.calls if call.ticket == ticket)

    def turns(self, ticket):
        """Each ends with a call that follows the last command."""
        calls = [call for call in self.calls if call.ticket == ticket]
        last = {call.is_review: call.step for call in calls}
        return sum(call.step == last[call.is_review] for call in calls)

    def not_cached(self, ticket):
        """The tokens that lie beyond the longest beginning that a call shares with an earlier one."""
        total = 0
        for position, call in enumerate(self.calls):
            if call.ticket == ticket:
                earlier = [other.text for other in self.calls[max(0, position - 30) : position]]
                shared = max((in_common(call.text, text) for text in earlier), default=0)
                total += tokens(call.text[shared:])
        return total


def start(world, model, runtime):
    world.use_agents(model, runtime)
    world.commit({"prices.py": LIBRARY, "check.sh": "test -s prices.py && echo passed\n"})


def through_rig(runtime):
    with closing(World()) as world, closing(Worker()) as model:
        start(world, model, runtime)
        world.commit({"rig.yaml": "check: sh check.sh\n"})
        world.rig("up", "pair", "--runtime", runtime)
        for ticket in range(1, ROWS + 1):
            waited = world.rig("wait", world.create(TASK.format(ticket)), "--timeout", "60s", status=None)
            assert not waited.returncode, world.story()
            until(lambda ticket=ticket: model.answers >= 2 * ticket)
        until(lambda: all(node["state"] == "idle" for node in world.json("ps", "--nodes")))
        return model


def type_into_bare_cli(world, model, runtime, text):
    answers = model.answers
    name = f"bare-{answers}"
    screen = world.terminal(name, BARE[runtime].format(repo=world.repo), (160, 50))
    until(lambda: READY[runtime] in screen())
    world.tmux("set-buffer", text, ";", "paste-buffer", "-p", "-t", f"={name}:")
    until(lambda: text in screen())
    world.tmux("send-keys", "-t", f"={name}:", "Enter")
    until(lambda: model.answers > answers)
    world.tmux("kill-session", "-t", f"={name}")


def by_hand(runtime):
    """Each in a new conversation, which is the cheapest way. A shell does the tickets that are not measured."""
    with closing(World()) as world, closing(Worker()) as model:
        start(world, model, runtime)
        world.tmux("new-session", "-d", "-s", "keeper", "cat")
        for ticket in range(1, ROWS + 1):
            if ticket in (1, ROWS):
                type_into_bare_cli(world, model, runtime, TASK.format(ticket))
                type_into_bare_cli(world, model, runtime, REVIEW.format(ticket))
            else:
                world.run("sh", "-ec", "\n".join(BUILD_STEPS).format(ticket))
        return model


def measure():
    for runtime in BARE:
        ours = through_rig(runtime)
        theirs = by_hand(runtime)
        for ticket in (1, ROWS):
            spent, bare = ours.spent(ticket), theirs.spent(ticket)
            detail = f"{spent:,} against {bare:,}"
            if ticket == 1:
                detail += f"; {ours.spent(APART) / bare:.2f} with a call of its own for rig done"
            yield f"tokens of row {ticket} on {runtime} / the bare CLI's", spent / bare, TARGET, detail
        turns = sum(ours.turns(ticket) for ticket in range(1, ROWS + 1))
        yield f"extra turns in {ROWS} rows on {runtime}", turns - ROWS * theirs.turns(1), 0, f"{turns} in all"
        shares = [model.not_cached(ROWS) / model.spent(ROWS) for model in (ours, theirs)]
        detail = f"{shares[0]:.1%} of row {ROWS}'s tokens against {shares[1]:.1%}"
        yield f"share that no cache holds on {runtime}, less the bare CLI's", shares[0] - shares[1], 0.01, detail
