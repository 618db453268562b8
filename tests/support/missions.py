"""A mission at the desk."""

from supervisor.imports.upload import of_text
from supervisor.model.rows import MissionPart
from supervisor.model.seats import SeatState
from supervisor.ops import asks, missions, plans, summary

PLAN = """# Till
**Autonomy:** autopilot

## Success criteria
- [ ] A sale can be rung up

## Phase 1
- [ ] 1. Add the drawer
  SUCCESS: It opens
  SCOPE: /drawer
- [ ] 2. Add the bell
  SCOPE: /bell

## Open questions
- Should the bell be loud?
"""
BRANCH = "feature/till"


class Mission:
    def __init__(self, desk, plan=PLAN, branch=BRANCH):
        self.desk = desk
        self.world = desk.world
        self.approved = plans.approve(desk.human, of_text(plan, "plan.md"), None, branch)

    def finish(self, number, files, **notes):
        self.desk.build(number, files, **notes)
        self.land(number)

    def land(self, number):
        self.desk.approve(number)
        self.desk.settle()
        self.desk.sweep()
        assert self.desk.row(number).state == "done"

    def built(self):
        """Finish the two tasks of PLAN, and return the number of the whole."""
        self.finish(1, {"drawer": "opens\n"})
        self.finish(2, {"bell": "rings\n"})
        return self.opened(MissionPart.FINAL)

    def open_rows(self, kind):
        return [row.id for row in self.desk.store.rows.open("shop") if kind in (row.part, row.flow)]

    def opened(self, kind):
        self.desk.sweep_until(lambda: self.open_rows(kind))
        return self.open_rows(kind)[0]

    def witness(self):
        """Return the session of the witness, once it holds its row."""
        name = f"witness-{(number := self.opened('witness'))}@shop"
        self.desk.sweep_until(lambda: self.desk.store.seats.get(name))
        self.desk.store.seats.update(self.desk.context.seat(name), state=SeatState.ASLEEP, reconciled=True)
        return self.desk.held(number)

    def brief(self, number):
        self.desk.held(number)
        return self.desk.store.assignments.current(number).brief

    def asked(self):
        self.desk.sweep(2)
        (ask,) = self.desk.asks()
        return ask

    def answer(self, text):
        asks.answer(self.desk.human, self.asked().id, text)

    def files(self, branch="main"):
        return set(self.world.git("ls-tree", "-r", "--name-only", branch).split()) - {"README", ".gitignore"}

    def summary(self):
        return summary.summary(self.desk.human, "shop")[0]["text"]

    def show(self):
        return missions.show(self.desk.human, "Till", None)
