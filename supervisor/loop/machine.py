"""Keeping up with the machine: the latest login, upgraded programs, and sleep."""

import json
import logging
import math
import os
import tempfile
import threading
import time
from collections.abc import Mapping

from supervisor.context import Context
from supervisor.host import awake, login, ssh_agent, tmux
from supervisor.host.daemon import Machine
from supervisor.host.home import Home
from supervisor.model.rigs import RigState
from supervisor.rules import staying_awake
from supervisor.seats import transcript, upgrades
from supervisor.workers import Workers

log = logging.getLogger(__name__)
ENVIRONMENTS = "rigs/*/environment.json"
WORK_EVERY = 2.0  # Seconds between looks at whether work is moving.
LINGER = 10.0  # A machine that has long been idle sleeps at once, so the gap between two steps of a row is bridged.
PROGRAMS_EVERY = 20.0
AGENTS_EVERY = 5.0
KEYS_EVERY = 600.0
INHIBIT_AGAIN = 60.0  # After an inhibitor has failed.


class OwnEnvironment:
    """The supervisor's own environment, which its git and its temporary files depend on."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.machine = Machine.load(home)
        self.saved_at = 0

    def link_ssh_agents(self) -> None:
        """Link each saved environment to an ssh agent that answers. The first pass may follow a reboot."""
        home = self.home
        environments = {}
        for path in home.root.glob(ENVIRONMENTS):
            environments[path.parent.name] = json.loads(path.read_bytes())["base"]
        environments[ssh_agent.SUPERVISORS] = self.machine.env if self.machine else {}
        for name, env in environments.items():
            if not ssh_agent.address(home, name):  # It was saved by a release that made no links.
                ssh_agent.adopt(home, name, env)
        ssh_agent.repair(home)

    def follow(self) -> None:
        """Take on the environment of the latest `rig up`, less what has gone since."""
        self._follow_rig_up()
        agent = ssh_agent.address(self.home, ssh_agent.SUPERVISORS)
        if agent and agent != os.environ.get(ssh_agent.VARIABLE):
            os.environ[ssh_agent.VARIABLE] = agent
        for name in login.lost_folders(os.environ):
            del os.environ[name]
            tempfile.tempdir = None
        self._follow_tmux()

    def _follow_rig_up(self) -> None:
        saved_at = self.home.machine.stat().st_mtime_ns if self.home.machine.exists() else 0
        if saved_at == self.saved_at:
            return
        before = self.machine
        self.machine = Machine.load(self.home)
        self.saved_at = saved_at
        if self.machine and self.machine != before:
            self._apply_changes(before.env if before else {}, self.machine.env)

    def _follow_tmux(self) -> None:
        """Find tmux and its socket again, if either has moved."""
        if not self.machine:
            return
        usable = tmux.usable(self.machine, self.home)
        if usable != self.machine:
            log.info("tmux is now %s, at %s", usable.tmux, usable.socket)
            usable.save(self.home)
            self.machine = usable

    def _apply_changes(self, old: Mapping[str, str], new: Mapping[str, str]) -> None:
        for name in old.keys() - new.keys():
            os.environ.pop(name, None)
        os.environ.update({name: value for name, value in new.items() if os.environ.get(name) != value})
        tempfile.tempdir = None


class MachineWatch:
    """Follows the machine before and after each pass, and from a thread of its own."""

    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self.home = workers.home
        self.errors = workers.errors
        self.done_at: dict[str, float] = {}
        self.moved_at = -math.inf
        self.up_to_date_launches: set[str] = set()  # Those known to have this installation's hooks.
        self.ssh_agents: set[str] | None = None  # Those that answered at the last look.
        upgrades.running_stamp()
        self.environment = OwnEnvironment(self.home)
        with self.errors.logging("ssh agent"):
            self.environment.link_ssh_agents()
        threading.Thread(target=self._watch, name="machine", daemon=True).start()

    def _is_due(self, what: str, every: float) -> bool:
        """Say whether something was last due so many seconds ago. If so, start counting again."""
        due = time.monotonic() - self.done_at.get(what, -math.inf) >= every
        if due:
            self.done_at[what] = time.monotonic()
        return due

    def before_sweep(self, context: Context) -> None:
        """Follow changes to the environment, and upgrades of rig or of a seat's CLI."""
        with self.errors.logging("environment"):
            self.environment.follow()
        if not self._is_due("programs", PROGRAMS_EVERY):
            return
        for seat in context.store.seats.here():
            if not seat.launch:
                continue
            with self.errors(context, "following an upgrade", seat):
                if seat.launch not in self.up_to_date_launches and upgrades.follow_rig(context, seat):
                    self._renew_pane(context, seat.name)
                self.up_to_date_launches.add(seat.launch)
                upgrades.follow_program(context, seat)

    def _renew_pane(self, context: Context, seat: str) -> None:
        for pane in context.tmux.panes(seat):
            if pane.launch:
                context.tmux.remember(pane.server)
                context.tmux.pipe(pane, transcript.write_pipe_script(self.home, seat))

    def after_sweep(self, context: Context) -> None:
        """Note whether work is moving, which keeps the machine awake."""
        if self._is_due("motion", WORK_EVERY) and self._is_moving(context):
            self.moved_at = time.monotonic()

    def _is_moving(self, context: Context) -> bool:
        store = context.store
        seats = store.seats.here()
        if staying_awake.seats_are_busy(seats):
            return True
        for rig in store.rigs.all():
            if rig.state != RigState.UP or not context.has_clone(rig):
                continue
            rows = store.rows.open(rig.name)
            team = [seat for seat in seats if seat.rig == rig.name]
            if rows and staying_awake.rows_are_moving(rig, rows, team, store.asks.open(rig.name), time.time()):
                return True
        return False

    def _watch(self) -> None:
        """Follow the ssh agents and keep the machine awake. Either may be slow, so this runs in a thread."""
        hold = awake.Hold()
        while not self.workers.stopping.wait(1):
            with self.errors.logging("ssh agent"):
                if self._is_due("agents", AGENTS_EVERY):
                    self._follow_ssh_agents()
            with self.errors.logging("idle sleep"):
                self._keep_awake(hold)
        hold.release()

    def _follow_ssh_agents(self) -> None:
        ssh_agent.repair(self.home, learn=self._is_due("keys", KEYS_EVERY))
        agents = {os.readlink(link) for link in ssh_agent.links(self.home) if ssh_agent.answers(link)}
        if self.ssh_agents is not None and agents - self.ssh_agents:
            self.errors.user_acted_at = time.time()  # What failed for want of one is tried again at once.
        self.ssh_agents = agents

    def _keep_awake(self, hold: awake.Hold) -> None:
        if time.monotonic() - self.moved_at > LINGER:
            if hold.is_held():
                self.done_at.pop("hold", None)
            hold.release()
        elif not hold.is_held() and self._is_due("hold", INHIBIT_AGAIN):
            problem = hold.take(dict(os.environ))
            if problem and self._is_due(f"telling that {problem}", 86400):
                log.info("idle sleep is not held off: %s", problem)
