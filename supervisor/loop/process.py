"""The supervisor's process: take the lock, sweep whenever woken, and leave the seats running when it ends."""

import logging
import os
import resource
import signal
import sys
import threading
import time
from contextlib import ExitStack, closing, suppress
from logging.handlers import RotatingFileHandler

from supervisor.context import Context, listen
from supervisor.host import daemon, installation, memory, spool, wakeup
from supervisor.host.home import Home
from supervisor.host.membership import store_url
from supervisor.host.renewal import Renewal
from supervisor.loop.intervals import IDLE
from supervisor.loop.machine import MachineWatch
from supervisor.loop.store_backups import StoreBackups
from supervisor.loop.sweep import Sweep
from supervisor.model.errors import RigError, StoreError, Unreachable
from supervisor.opening import open_context
from supervisor.work import store_recovery
from supervisor.workers import Workers

log = logging.getLogger(__name__)
LOG_BYTES = 2 << 20
STOP_SECONDS = 8  # For the jobs to give up.
OPEN_FILES = 1024  # As many as `select` can watch.
# Seconds. A job waits this long for the interpreter after each system call while a pass runs. Python's own is 0.005.
THREAD_TURN = 0.0005


def _allow_open_files() -> None:
    """Raise the limit on open files.

    macOS starts a process with 256, and a tmux server that we start needs several for each seat.
    """
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < OPEN_FILES:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES, hard))


class Upgraded(Exception):
    """Another rig has been installed, and is ready to take this one's place."""


def run(home: Home) -> None:
    """Be the supervisor until told to stop, or until an upgraded rig takes over."""
    open_context(home).store.database.close()  # So that a store that will not open is reported to whoever starts it.
    lock = _claim(home)
    renewal = Renewal(home, __name__, must_serve=True)
    _start_logging(home)
    _allow_open_files()
    memory.keep_small()
    sys.setswitchinterval(THREAD_TURN)
    spool.listen_to_all(home.root)
    workers = Workers(Home(home.root), open_context)  # From here on, the store is the one that is remembered.
    told_to_stop = _stop_on_signals(workers)
    log.info("started as process %d", os.getpid())
    try:
        _Supervisor(workers, renewal, lock).run()
    except Upgraded:
        log.info("rig has been upgraded, so the new one takes over")
        workers.stop(STOP_SECONDS)
        if not told_to_stop.is_set():
            os.set_inheritable(lock, True)
            renewal.become(["supervisor", "run"], {**os.environ, daemon.HANDED_ON: str(lock)})
    finally:
        workers.stop(STOP_SECONDS)
        log.info("stopped")


def _claim(home: Home) -> int:
    """Become the one supervisor of this RIG_HOME. Return the descriptor of its lock."""
    is_successor = daemon.HANDED_ON in os.environ
    lock = daemon.claim(home)
    if lock is None:
        raise RigError(f"The supervisor is already running, as process {daemon.pid(home)}. Nothing needs doing.")
    serving = installation.Installation.load(home)
    is_superseded = is_successor and serving and not serving.is_this()  # Yet another rig has taken over meanwhile.
    if not is_superseded:
        installation.take_over(home)
    return lock


def _start_logging(home: Home) -> None:
    handlers: list[logging.Handler] = [RotatingFileHandler(home.log, maxBytes=LOG_BYTES, backupCount=1)]
    if sys.stderr.isatty():
        handlers.append(logging.StreamHandler())
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s", handlers=handlers)
    logging.getLogger("supervisor").setLevel(logging.INFO)
    logging.raiseExceptions = False  # A full disk must not take the supervisor down with its log.


def _stop_on_signals(workers: Workers) -> threading.Event:
    """Have the usual signals stop the supervisor. Return an event that is set when one has come."""
    told_to_stop = threading.Event()

    def stop(*_: object) -> None:
        told_to_stop.set()
        workers.stopping.set()
        wakeup.poke(workers.home.bells / wakeup.SUPERVISOR_BELL)

    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, stop)
    return told_to_stop


class _Supervisor:
    """The loop around the passes."""

    def __init__(self, workers: Workers, renewal: Renewal, lock: int) -> None:
        self.workers = workers
        self.errors = workers.errors
        self.home = workers.home
        self.renewal = renewal
        self.lock = lock
        self.sweep = Sweep(workers)
        self.presence = self.sweep.presence
        self.machine = MachineWatch(workers)

    def run(self) -> None:
        self.presence.start()
        while self._is_wanted():
            self._supervise_store()
            if not store_url(self.home) and not self.home.store.exists():
                log.error("%s was deleted", self.home.store)
                break

    def _is_wanted(self) -> bool:
        """Say whether to go on. With its RIG_HOME deleted, the supervisor has nothing left to supervise."""
        return self.workers.running() and os.fstat(self.lock).st_nlink > 0

    def _supervise_store(self) -> None:
        """Make passes until it is time to stop, or until the store must be opened again.

        While the store is out of reach, nothing is done and the agents run on.
        """
        url = store_url(self.home)
        context: Context | None = None
        backups = StoreBackups(self.workers)
        with ExitStack() as stack:
            listener = stack.enter_context(closing(listen(self.home, self.presence.wakes_for)))
            while self._is_wanted() and store_url(self.home) == url and backups.has_store():
                self._show_life()
                if not self._check_for_upgrade():
                    time.sleep(IDLE)
                    continue
                try:
                    if not context:
                        context = stack.enter_context(open_context(self.home))
                        with self.errors.logging("catching up"):
                            store_recovery.run(context)  # Before any row is handed out: this store may be a backup.
                    context.store.database.version()  # A newer rig may have migrated the store under us.
                except Unreachable as error:
                    self.errors.report("store", error)
                    self.presence.note_outage()
                    time.sleep(IDLE)
                    continue
                except StoreError:
                    self._check_for_upgrade(thorough=True)
                    raise
                if self.presence.has_joined_since(context):
                    return
                self._pass_and_wait(context, backups, listener)
            if context:
                self._leave_store(context, backups, is_file=not url)

    def _show_life(self) -> None:
        """Touch the lock now and then, so that commands can tell a running supervisor from one that hangs."""
        if abs(time.time() - os.fstat(self.lock).st_mtime) > daemon.HEARTBEAT:
            os.utime(self.lock)
            wakeup.drop_deleted()

    def _check_for_upgrade(self, *, thorough: bool = False) -> bool:
        """Raise Upgraded if a new rig is ready to take over. Otherwise say whether this one can make a pass.

        It cannot while its own files are missing. If the new files do not start, it goes on with those it has read.
        """
        if not self.renewal.is_due(thorough=thorough):
            return True
        if self.renewal.has_successor():
            raise Upgraded
        self.errors.report("upgrade", RigError(f"no new rig could be started: {self.renewal.trouble}"))
        return installation.THIS.is_there()

    def _pass_and_wait(self, context: Context, backups: StoreBackups, listener: wakeup.Listener) -> None:
        pause = IDLE
        with self.errors.logging("the machine"):
            self.machine.before_sweep(context)
        with self.errors.logging("sweep"):
            pause = self.sweep.run(context)
        if not self.sweep.slow_polling.until:
            with self.errors.logging("idle sleep"):
                self.machine.after_sweep(context)
        with self.errors.logging("backup"):
            backups.consider(context)
        was_woken = listener.wait(pause)
        if was_woken:
            self.sweep.slow_polling.end()
            backups.store_may_have_changed = True

    def _leave_store(self, context: Context, backups: StoreBackups, *, is_file: bool) -> None:
        if is_file and not self.home.store.exists():
            with self.errors.logging("backup"):
                backups.rescue(context)
        if not self.workers.running():
            with suppress(Unreachable):
                self.presence.leave(context)
