"""The scripted model, driven by rules that a test adds as it goes."""

import re
import threading
from dataclasses import dataclass, replace

from supervisor.runtimes import scripted_model
from supervisor.runtimes.scripted_model.exchange import Reply


@dataclass
class Rule(Reply):
    """What to do when a new prompt matches `pattern`."""

    pattern: str = ""
    hang: bool = False
    drop: bool = False  # Close the connection without a word.
    api: str | None = None
    times: int = 1_000_000
    again: bool = False  # Call the tool again whatever it returns.


class Model:
    def __init__(self):
        self.rules = []
        self.requests = []
        self.last = {}
        self.side_answer = '{"title": "Title"}'
        self.released = threading.Event()
        self.servers = []
        self.url = self.another_server().url

    def another_server(self):
        self.servers.append(scripted_model.Server(self.reply))
        return self.servers[-1]

    def on(self, pattern, **behaviour):
        """Add a rule. Later rules win."""
        rule = Rule(pattern=pattern, **behaviour)
        self.rules.insert(0, rule)
        return rule

    def reply(self, request):
        if request.is_aside:
            return Reply(self.side_answer)
        self.requests.append(request)
        rule = self.rule_for(request)
        if rule.hang:
            self.released.wait(300)
        return None if rule.hang or rule.drop else rule

    def rule_for(self, request):
        for rule in self.rules:
            if rule.times and rule.api in (None, request.api) and re.search(rule.pattern, request.prompt):
                rule.times -= 1
                self.last[request.api] = rule
                return rule
        rule = self.last.get(request.api, Rule()) if request.results else Rule()
        return rule if rule.again else replace(rule, run=None, tool=None)

    def heard(self, text, api=None):
        return [request for request in self.requests if text in request.prompt and api in (None, request.api)]

    def results(self):
        return "\n".join(result for request in self.requests for result in request.results)

    def close(self):
        self.released.set()
        for server in self.servers:
            server.close()
