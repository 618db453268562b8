import json

from supervisor.model.errors import RigError
from supervisor.ops import asks


class Watching:
    """A desk whose team has sources."""

    def __init__(self, desk):
        self.desk = desk

    def poll(self):
        """As if every source were due. Return the error that a worker would have recorded, if any."""
        self.desk.sweeper.rig_sweep.sources.read_at.clear()
        try:
            self.desk.sweep()
        except RigError as error:
            return str(error)
        return None

    def rows(self):
        return [(row.summary, row.state) for row in self.desk.store.rows.where("TRUE ORDER BY id")]

    def asked(self, kind="outsider"):
        return [ask for ask in self.desk.asks() if ask.kind == kind]

    def answer(self, word, kind="outsider"):
        (ask,) = self.asked(kind)
        asks.answer(self.desk.human, ask.id, word)
        self.desk.sweep()

    def land(self, number):
        self.desk.build(number, {f"file{number}": "one\n"})
        self.desk.approve(number)
        self.desk.sweep_until(lambda: self.desk.row(number).finished)


class Command(Watching):
    """Its source prints a file, and its report adds a line to another."""

    def __init__(self, desk, world, **source):
        self.file = world.root / "items.json"
        self.reports = world.root / "reports"
        self.file.write_text("[]")
        self.reports.write_text("")
        report = f'echo "$RIG_ITEM $RIG_ITEM_COMMIT" >>{self.reports}'
        usual = {"name": "jira", "command": f"cat {self.file}", "report": report, "trusted": True, "every": "1h"}
        super().__init__(desk(check="true", sources=[usual | source]))

    def lists(self, *items):
        self.file.write_text(json.dumps(items))
        return self.poll()

    def reported(self):
        return self.reports.read_text().splitlines()


def item(name, **fields):
    return {"id": name, "summary": f"Do {name}", **fields}
