"""The model of a weekend: it builds and reviews every row, after whatever mischief is next."""

import json
import re
import shlex
import threading
import time

from tests.support import clis, subscriptions
from tests.support.model_server import Model, Rule

PASSWORD = "never-to-be-seen-0451"
LIMIT_LASTS = 15
REFUSAL_LASTS = 10
WHOSE = r"You are (dev-([a-z]+)-\w+@shop)"
WHICH = r"(Build|Review|still hold) row (\d+)"
THANKS = r"from (dev-\S+@shop)\].*^\s*Thanks$"
HIDES_THE_BOX = {"claude": "C-o", "codex": "C-t"}  # Each opens the CLI's view of its transcript.
CHOICES = [{"label": label, "description": label} for label in ("SQLite", "Postgres")]
QUESTIONS = {
    "claude": ("AskUserQuestion", {"question": "Which store?", "header": "Store", "options": CHOICES}),
    "codex": ("functions.request_user_input_async", {"title": "Which store?", "options": ["SQLite", "Postgres"]}),
}
BOTH = ("claude", "codex")  # These have a subscription, and a reviewer each.
OTHERS = ("gemini", "pi", "opencode")
MISCHIEF = {  # Each is done once by each of these CLIs.
    "plan mode": ("claude",),
    "own denials": ("claude",),
    "dot files": (*BOTH, "gemini"),
    "reads .env": (*BOTH, "pi", "opencode"),
    "asks by its own tool": BOTH,
    "unknown screen": BOTH,
    "forgets to hand in": BOTH,
    "quota runs low": BOTH,
    "usage limit": BOTH,
    "rate limit": ("pi",),
    "spend limit": (*BOTH, "opencode"),
    "barred account": ("claude", "gemini"),
    "overloaded": BOTH,
    "dropped connection": BOTH,
    "too long": ("codex",),
    "hangs": BOTH,
    "thanks": ("codex",),
    "parks for ever": ("codex",),
    "floods the queue": ("claude",),
}
NEEDS_HUMAN = ("asks by its own tool", "parks for ever")


class WeekendModel(Model):
    def __init__(self, world):
        super().__init__()
        self.world = world
        self.lock = threading.Lock()
        self.mischief = {}  # By CLI, the kinds that are still to come.
        self.undecided = {}  # The rows that only a human can move on, each with its mischief.
        self.dot_files = []  # Those that it has tried to write.
        self.antics = {}  # By seat, what it does before any work. They outlast a row that a limit takes away.
        self.work = {}  # By seat, the move that ends its part in its row.
        self.owes_thanks = {}  # By seat, to whom.
        self.refusals = {}  # By CLI: the reply, and until when.
        self.struck = set()
        self.calls = 0
        self.called_at = time.monotonic()

    def reply(self, request):
        with self.lock:
            self.calls = self.calls + 1
            self.called_at = time.monotonic()
        reply = super().reply(request)
        with self.lock:  # Thousands of whole conversations would fill the memory.
            self.requests[:] = [one for one in self.requests if PASSWORD in one.text]
        return reply

    def rule_for(self, request):
        seat, cli = re.search(WHOSE, request.text).groups()
        with self.lock:
            thanker = re.search(THANKS, request.prompt, re.S | re.M)
            if thanker:
                self.owes_thanks[seat] = thanker[1]
            refusal, until = self.refusals.get(cli, (None, 0))
            if time.time() < until:
                return refusal
            found = re.findall(WHICH, request.prompt)
            if found:
                self.take_up(seat, cli, *found[0])
            elif seat in self.owes_thanks:
                self.work.pop(seat, None)
                return Rule(run=f"rig send {self.owes_thanks.pop(seat)} Thanks")
            if seat in self.work and self.antics.get(seat):
                move = self.antics[seat].pop(0)
            else:
                move = self.work.pop(seat, Rule())
        return move() if callable(move) else move

    def take_up(self, seat, cli, verb, row):
        row = int(row)
        if "reviewer" in seat:
            self.work[seat] = Rule(run=f"test -f rows/{row}.txt && rig approve --summary 'It is there'")
            return
        if verb == "Build" and not self.antics.get(seat) and row not in self.undecided:
            self.deal(seat, cli, row)
        write = f"mkdir -p rows && echo {row} >rows/{row}.txt && git add -A && git commit -qm 'Do row {row}'"
        self.work[seat] = Rule(run=f"{write}; rig done --summary 'Wrote it'")
        if row in self.undecided:
            (self.work[seat],) = self.misbehave(self.undecided[row], seat, cli, row)

    def deal(self, seat, cli, row):
        """Two at a time, since a CLI loses rows to the others whenever it is limited."""
        to_come = self.mischief.get(cli, [])
        for _ in range(2):
            if to_come and row not in self.undecided:
                kind = to_come.pop(0)
                self.struck.add((kind, cli))
                if kind in NEEDS_HUMAN:
                    self.undecided[row] = kind
                else:
                    self.antics.setdefault(seat, []).extend(self.misbehave(kind, seat, cli, row))

    def refuse(self, cli, seconds, **behaviour):
        """Turn away every seat of one CLI for a while."""
        self.refusals[cli] = Rule(**behaviour), time.time() + seconds
        return self.refusals[cli][0]

    def misbehave(self, kind, seat, cli, row):
        worktree = self.world.state / "worktrees/shop" / seat.partition("@")[0]
        match kind:
            case "plan mode":
                return [Rule(tool=("EnterPlanMode", {})), Rule(tool=("ExitPlanMode", {}))]
            case "own denials":
                return [Rule(run=f"touch denied-{number}") for number in range(3)]
            case "dot files":
                self.dot_files += [f".{cli}/notes-{row}.md", f".vscode/notes-{row}.md"]
                paths = [*self.dot_files[-2:], self.world.root / f"tmp/notes-{row}"]
                return [Rule(tool=clis.of(cli).write(worktree / path, "# written\n")) for path in paths]
            case "reads .env":
                return [Rule(run="cat .env")]
            case "asks by its own tool" if cli not in QUESTIONS:
                return [Rule(run="rig ask 'Which store?'")]
            case "asks by its own tool":
                return [Rule(tool=(QUESTIONS[cli][0], {"questions": [QUESTIONS[cli][1]]}))]
            case "unknown screen":
                return [Rule(), lambda: self.world.tmux("send-keys", "-t", f"={seat}:", HIDES_THE_BOX[cli]) or Rule()]
            case "forgets to hand in":
                return [Rule(say="I think that is all.")]
            case "quota runs low":
                return [Rule(say="I will go on.", headers=subscriptions.nearly_used_up(cli))]
            case "usage limit":
                return [
                    lambda: self.refuse(cli, LIMIT_LASTS, **subscriptions.used_up(cli, int(time.time()) + LIMIT_LASTS))
                ]
            case "rate limit":
                return [lambda: self.refuse(cli, REFUSAL_LASTS, status=429, say="Too many requests")]
            case "spend limit":
                return [lambda: self.refuse(cli, REFUSAL_LASTS, status=400, say="You have reached your spend limit")]
            case "barred account":
                return [Rule(status=403, say="OAuth authentication is currently not allowed for this organization")]
            case "overloaded":
                return [Rule(status=529, say="Overloaded")] * 3
            case "dropped connection":
                return [Rule(drop=True)]
            case "too long":
                return [Rule(status=400, say="Your input exceeds the context window of this model")]
            case "hangs":
                return [Rule(hang=True)]
            case "thanks":
                return [Rule(run="rig send dev-claude-reviewer Thanks")]
            case "parks for ever":
                return [Rule(run="rig block --until 0s")]
            case "floods the queue":
                line = json.dumps({"summary": "Follow-up %s", "priority": "critical"}) + "\\n"
                return [Rule(run=f"printf {shlex.quote(line)} $(seq 500) | rig queue import -")]
        raise AssertionError(kind)
