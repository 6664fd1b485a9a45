"""Starting, hearing from and stopping the processes of a live run."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from multiprocessing.connection import Connection, wait
from typing import Any

from v2v.errors import RunError

SILENCE_S = 20.0
_EXIT_S = 1.0
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Process:
    def __init__(self, role: str, name: str, job: Any) -> None:
        self.role = role
        self.name = name
        self.finished = False
        self.silent_s = 0.0
        self.patience_s = SILENCE_S
        self._job = job
        ours, theirs = socket.socketpair()
        command = [sys.executable, "-P", "-m", "v2v.drivers.child", role, str(theirs.fileno())]
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        # The process inherits this mask. So a signal to the group reaches only the supervisor,
        # which then stops them in an order that loses no message.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
        try:
            with theirs:
                self._popen = subprocess.Popen(
                    command, pass_fds=[theirs.fileno()], stdin=subprocess.DEVNULL, env=environment
                )
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        self.pid = self._popen.pid
        self.connection = Connection(ours.detach())

    def __str__(self) -> str:
        return f"the local vehicle {self.name}" if self.role == "local" else f"the {self.name}"

    def send_job(self) -> None:
        self.send(self._job)

    def send(self, message: Any) -> None:
        # If it is dead, `receive` will say so.
        with contextlib.suppress(OSError):
            self.connection.send(message)

    def receive(self) -> Any:
        try:
            message = self.connection.recv()
        except (EOFError, OSError):
            self.finished = True
            raise RunError(f"{self} {self._cause_of_death()}.") from None
        self.silent_s = 0.0
        if isinstance(message, Exception):
            self.finished = True
            raise message
        return message

    def _cause_of_death(self) -> str:
        status = self.end()
        if status < 0:
            return f"was killed by {signal.Signals(-status).name}"
        return f"ended with status {status}"

    def end(self) -> int:
        self.connection.close()
        try:
            return self._popen.wait(_EXIT_S)
        except subprocess.TimeoutExpired:
            self._popen.kill()
            return self._popen.wait()


class Processes(list[Process]):
    def poll(self, timeout_s: float) -> Iterator[tuple[Process, Any]]:
        """One message from each process that has one. Raises RunError for one that has failed."""
        running = {process.connection: process for process in self if not process.finished}
        began_s = time.monotonic()
        ready = wait(list(running), timeout_s)
        # Time for which this process was itself stopped does not count against the others.
        waited_s = min(time.monotonic() - began_s, timeout_s)
        for connection, process in running.items():
            if connection in ready:
                yield process, process.receive()
                continue
            process.silent_s += waited_s
            if process.silent_s > process.patience_s:
                process.finished = True
                raise RunError(f"{process} has not answered for {process.patience_s:g} s.")

    def end(self) -> None:
        for process in self:
            process.connection.close()
        for process in self:
            process.end()
