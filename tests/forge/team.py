from supervisor.ops import gates, stages


class Team:
    """A desk whose rows land through pull requests."""

    def __init__(self, desk, settings=None, **land):
        self.desk = desk(check="test ! -e broken", land={"via": "github", **land}, **settings or {})

    @property
    def pulls(self):
        return self.desk.sweeper.rig_sweep.landings.pulls

    def look(self, number):
        """As if the next look were due, and then whatever landing has to do about it."""
        self.pulls.due["shop"] = dict.fromkeys(range(10), 0)
        self.desk.sweep(2)
        return self.desk.row(number)

    def offer(self, number, files):
        if files:
            self.desk.commit(self.desk.held(number), files)
        stages.done(self.desk.held(number), None, "Saw to it", {})
        return self.review(number)

    def review(self, number):
        self.desk.approve(number)
        self.desk.sweep(2)
        return self.desk.row(number)

    def opened(self, files=None, **fields):
        return self.offer(self.desk.create(**fields), files or {"a": "one\n"})

    def gate(self, number):
        return next(one["verdict"] for one in gates.show(self.desk.human, number) if one["gate"] == "github")

    def brief(self, number):
        self.desk.held(number)
        return self.desk.store.assignments.current(number).brief

    def asks(self):
        self.desk.sweep()
        return [ask.text for ask in self.desk.asks()]
