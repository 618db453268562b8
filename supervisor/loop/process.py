"""The supervisor's life: take the lock, sweep whenever something rings, and leave the seats running when it ends."""

import logging
import os
import signal
import sys
import time
from contextlib import closing
from logging.handlers import RotatingFileHandler

from supervisor.host import bell, daemon
from supervisor.host.home import Home
from supervisor.loop.sweep import IDLE, Sweep
from supervisor.loop.workers import Workers
from supervisor.model.errors import RigError
from supervisor.seats.site import Site

log = logging.getLogger(__name__)
LOG_BYTES = 2 << 20


def run(home: Home) -> None:
    with Site(home) as site, closing(bell.Listener(home.bells, supervisor=True)) as listener:
        if (lock := daemon.claim(home)) is None:
            raise RigError(f"The supervisor is already running, as process {daemon.pid(home)}. Nothing needs doing.")
        handlers: list[logging.Handler] = [RotatingFileHandler(home.log, maxBytes=LOG_BYTES, backupCount=1)]
        handlers += [logging.StreamHandler()] if sys.stderr.isatty() else []
        logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s", handlers=handlers)
        logging.getLogger("supervisor").setLevel(logging.INFO)
        logging.raiseExceptions = False  # A full disk must not take the supervisor down with its log.
        workers = Workers(home)

        def stop(*_: object) -> None:
            workers.stopping.set()
            bell.poke(home.bells / bell.SUPERVISOR_BELL)

        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, stop)
        log.info("started as process %d", os.getpid())
        try:
            supervise(site, workers, listener, lock)
        finally:
            workers.stop(8)
            log.info("stopped")


def supervise(site: Site, workers: Workers, listener: bell.Listener, lock: int) -> None:
    sweep = Sweep(workers)
    while workers.running() and os.fstat(lock).st_nlink:  # With its home deleted, it has nothing left to supervise.
        site.store.database.version()  # A newer rig may have migrated the store under us.
        if abs(time.time() - os.fstat(lock).st_mtime) > daemon.HEARTBEAT:
            os.utime(lock)
        pause = IDLE
        with workers.guard("sweep"):
            pause = sweep.run(site)
        listener.wait(pause)
