"""Real processes, forked from a server that has already imported the libraries."""

import multiprocessing
import os
import signal
from importlib import import_module

from sqlalchemy import Engine, event

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["whydrift.api.nights", "whydrift.warehouse.migrations", "lightgbm"])


def _call(function, arguments, keywords, kill_after, barrier):
    os.environ["WHYDRIFT_THREADS"] = "1"

    @event.listens_for(Engine, "after_cursor_execute")
    def kill(connection, cursor, statement, *_):
        if kill_after and statement.strip().startswith(kill_after):
            os.kill(os.getpid(), signal.SIGKILL)

    barrier.wait(120)
    module, _, name = function.rpartition(".")
    getattr(import_module(module), name)(*arguments, **keywords)


def at_once(function, calls, kill_after=None, **keywords):
    """Start one process for each call's arguments, at the same moment. Returns their exit codes.

    Each gets SIGKILL as soon as it has run a SQL statement that starts with `kill_after`.
    """
    barrier = CONTEXT.Barrier(len(calls))
    processes = [CONTEXT.Process(target=_call, args=(function, each, keywords, kill_after, barrier)) for each in calls]
    for process in processes:
        process.start()
    for process in processes:
        process.join(300)
        process.kill()
    return [process.exitcode for process in processes]


def open_with_migrations(url, folder):
    """As a later release would, whose migrations are in the folder."""
    from whydrift.warehouse import open_warehouse, schema

    schema.MIGRATIONS = folder
    open_warehouse(url)
