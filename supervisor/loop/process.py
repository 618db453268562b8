"""The supervisor's life: take the lock, sweep whenever it is woken, and leave the seats running when it ends."""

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
from supervisor.host import daemon, installation, spool, wakeup
from supervisor.host.home import Home
from supervisor.host.membership import store_url
from supervisor.host.renewal import Renewal
from supervisor.loop.intervals import IDLE
from supervisor.loop.machine import Tending
from supervisor.loop.store_backups import StoreBackups
from supervisor.loop.sweep import Sweep
from supervisor.model.errors import RigError, StoreError, Unreachable
from supervisor.opening import open_context
from supervisor.work import store_recovery
from supervisor.workers import Workers

log = logging.getLogger(__name__)
LOG_BYTES = 2 << 20
OPEN_FILES = 1024  # As many as `select` can watch.


def _allow_open_files() -> None:
    """Raise the limit on open files. macOS gives 256, and a tmux server that we start needs several for each seat."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < OPEN_FILES:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES, hard))


class Upgraded(Exception):
    """Another rig has been installed, and is ready to take this one's place."""


def run(home: Home) -> None:
    """Be the supervisor of a RIG_HOME, until told to stop."""
    open_context(home).store.database.close()  # So that a store that will not open is reported to whoever starts it.
    lock = _claim(home)
    renewal = Renewal(home, __name__, must_serve=True)
    _start_logging(home)
    _allow_open_files()
    spool.listen_to_all(home.root)
    home = Home(home.root)  # From here on, the store is the one that is remembered, whatever RIG_STORE says.
    workers = Workers(home, open_context)
    told_to_stop = _stop_on_signals(home, workers)
    log.info("started as process %d", os.getpid())
    try:
        sweep = Sweep(workers)
        tending = Tending(workers)
        threading.Thread(target=sweep.hosting.lease.cover, args=[workers], name="lease", daemon=True).start()
        while workers.running() and os.fstat(lock).st_nlink:  # With its home deleted, nothing is left to supervise.
            _supervise(home, sweep, tending, renewal, lock)
            if not store_url(home) and not home.store.exists():
                log.error("%s was deleted", home.store)
                break
    except Upgraded:
        log.info("rig has been upgraded, so the new one takes over")
        workers.stop(8)
        if not told_to_stop.is_set():
            os.set_inheritable(lock, True)
            renewal.become(["supervisor", "run"], {**os.environ, daemon.HANDED_ON: str(lock)})
    finally:
        workers.stop(8)
        log.info("stopped")


def _claim(home: Home) -> int:
    """Take the supervisor's lock, and have the seats run this rig. Return the lock's descriptor."""
    is_successor = daemon.HANDED_ON in os.environ
    lock = daemon.claim(home)
    if lock is None:
        raise RigError(f"The supervisor is already running, as process {daemon.pid(home)}. Nothing needs doing.")
    serving = installation.Installation.load(home)
    is_already_replaced = is_successor and serving and not serving.is_this()
    if not is_already_replaced:
        installation.take_over(home)
    return lock


def _start_logging(home: Home) -> None:
    handlers: list[logging.Handler] = [RotatingFileHandler(home.log, maxBytes=LOG_BYTES, backupCount=1)]
    if sys.stderr.isatty():
        handlers.append(logging.StreamHandler())
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s", handlers=handlers)
    logging.getLogger("supervisor").setLevel(logging.INFO)
    logging.raiseExceptions = False  # A full disk must not take the supervisor down with its log.


def _stop_on_signals(home: Home, workers: Workers) -> threading.Event:
    """Have the usual signals stop the supervisor. Return an event that is set when one has come."""
    told_to_stop = threading.Event()

    def stop(*_: object) -> None:
        told_to_stop.set()
        workers.stopping.set()
        wakeup.poke(home.bells / wakeup.SUPERVISOR_BELL)

    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, stop)
    return told_to_stop


def _can_go_on(renewal: Renewal, workers: Workers, *, thorough: bool = False) -> bool:
    """Say whether this rig can sweep, and raise Upgraded if a new one is ready to take over.

    While its own files are gone it must wait. If the new ones do not start, it goes on with those it has read.
    """
    if not renewal.is_due(thorough=thorough):
        return True
    if renewal.has_successor():
        raise Upgraded
    workers.errors.report("upgrade", RigError(f"no new rig could be started: {renewal.trouble}"))
    return installation.THIS.is_there()


def _supervise(home: Home, sweep: Sweep, tending: Tending, renewal: Renewal, lock: int) -> None:
    """Sweep until it is time to stop, or the store is replaced by another.

    While the store is out of reach nothing is done, and the agents run on.
    """
    workers = sweep.workers
    url = store_url(home)
    context: Context | None = None
    backups = StoreBackups(workers)
    with ExitStack() as stack:
        listener = stack.enter_context(closing(listen(home, sweep.hosting.wakes_for)))
        while workers.running() and os.fstat(lock).st_nlink and store_url(home) == url and backups.has_store():
            if abs(time.time() - os.fstat(lock).st_mtime) > daemon.HEARTBEAT:
                os.utime(lock)
                wakeup.drop_deleted()
            if not _can_go_on(renewal, workers):
                time.sleep(IDLE)
                continue
            try:
                if not context:
                    context = stack.enter_context(open_context(home))
                    with workers.errors.logging("catching up"):
                        store_recovery.run(context)  # Before any row is handed out: this store may be a backup.
                context.store.database.version()  # A newer rig may have migrated the store under us.
            except Unreachable as error:
                workers.errors.report("store", error)
                sweep.hosting.lease.broken = True
                time.sleep(IDLE)
                continue
            except StoreError:
                _can_go_on(renewal, workers, thorough=True)
                raise
            if url and not context.member and home.member.exists():
                return  # It has joined since.
            pause = _sweep_once(context, sweep, tending, backups)
            if listener.wait(pause):
                sweep.doze.end()
                backups.rang = True
        if context and not url and not home.store.exists():
            with workers.errors.logging("backup"):
                backups.rescue(context)
        with suppress(Unreachable):
            if context and not workers.running():
                sweep.hosting.lease.resign(context)


def _sweep_once(context: Context, sweep: Sweep, tending: Tending, backups: StoreBackups) -> float:
    """Do one round of work, and return how long to wait before the next. A step that fails stops no other."""
    workers = sweep.workers
    pause = IDLE
    with workers.errors.logging("the machine"):
        tending.before_sweep(context)
    with workers.errors.logging("sweep"):
        pause = sweep.run(context)
    if not sweep.doze.until:
        with workers.errors.logging("idle sleep"):
            tending.after_sweep(context)
    with workers.errors.logging("backup"):
        backups.consider(context)
    return pause
