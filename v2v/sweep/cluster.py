"""A Dask client, of a cluster in this process or of a scheduler elsewhere, and its workers."""

import asyncio
import contextlib
import logging
import os
import warnings
from collections.abc import AsyncIterator, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import dask.config
import distributed
from distributed.comm.addressing import get_address_host_port, parse_address

from v2v.errors import InputError, RunError
from v2v.sweep import version
from v2v.sweep.inputs import FOLDER, Parcel

CONNECT_S = 5
ANSWER_S = 60
_LOOPBACK = "127.0.0.1"
_CONFIG = {
    "distributed.worker.profile.enabled": False,  # It would wake 100 times a second.
    "distributed.admin.tick.interval": "1s",
    "distributed.scheduler.worker-ttl": None,  # Our own workers are threads.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}


@dataclass
class Worker:
    address: str
    threads: int
    host: str = ""
    problem: str | None = None  # Why it cannot be used.
    archives: dict[str, "asyncio.Future[Any]"] = field(default_factory=dict)


def check_address(address: str) -> None:
    try:
        port = get_address_host_port(address, strict=False)[1]
        sound = parse_address(address)[0] in ("tcp", "tls", "ws", "wss") and 0 < port < 65536
    except ValueError:
        sound = False
    if not sound:
        advice = "Give what `dask scheduler` prints, such as tcp://192.168.1.20:8786."
        raise InputError(f"--scheduler {address}: not an address. {advice}")


class Cluster:
    def __init__(self, client: Any, address: str) -> None:
        self.address = address
        self.release = version.release()
        self._client = client
        self._workers: dict[str, Worker] = {}

    async def workers(self) -> Mapping[str, Worker]:
        """Those that are there, by address."""
        try:
            if self._client.status != "running":
                raise ConnectionError
            threads = await asyncio.wait_for(self._client.nthreads(), ANSWER_S)
        except (OSError, RuntimeError):
            advice = "Finished runs are kept. Start it again, and repeat this command."
            raise RunError(f"the scheduler {self.address} stopped answering. {advice}") from None
        new = [self._meet(Worker(one, threads[one])) for one in threads if one not in self._workers]
        met = {worker.address: worker for worker in await asyncio.gather(*new) if worker}
        self._workers = {at: one for at, one in (self._workers | met).items() if at in threads}
        return self._workers

    async def perform(
        self, worker: Worker, order: Mapping[str, Any], parcels: list[Parcel]
    ) -> dict[str, Any]:
        # Nested, so that it travels by value and the scheduler needs no v2v.
        def point(order: dict[str, Any], archives: dict[str, bytes]) -> dict[str, Any]:
            from v2v.sweep.task import perform

            return perform(order, archives)

        future = None
        try:
            archives = {f"{FOLDER}/{p.digest}": await self._send(worker, p) for p in parcels}
            order = {**order, "release": self.release}
            future = self._client.submit(
                point, order, archives, workers=[worker.address], pure=False
            )
            result: dict[str, Any] = await future
        except (distributed.KilledWorker, OSError, distributed.CancelledError):
            worker.archives.clear()
            return {"killed": f"the worker {worker.address} was lost"}
        except Exception as error:
            return {"error": f"on the worker {worker.address}: {type(error).__name__}: {error}"}
        finally:
            if future is not None:
                future.release()
        return result

    async def _send(self, worker: Worker, parcel: Parcel) -> Any:
        """A worker gets each parcel once."""
        if parcel.digest not in worker.archives:
            sending = self._client.scatter(
                [parcel.archive], [worker.address], direct=False, hash=False, timeout=CONNECT_S
            )
            worker.archives[parcel.digest] = asyncio.ensure_future(sending)
        return (await asyncio.shield(worker.archives[parcel.digest]))[0]

    async def _meet(self, worker: Worker) -> Worker | None:
        """None if it did not answer."""

        def introduce() -> dict[str, str]:
            try:
                from v2v.sweep.task import introduce
            except ImportError as error:
                return {"lacks": str(error)}
            return introduce()

        try:
            asking = self._client.run(introduce, workers=[worker.address])
            answer = (await asyncio.wait_for(asking, ANSWER_S))[worker.address]
        except (OSError, KeyError):
            return None
        except Exception as error:
            answer = {"lacks": f"{type(error).__name__}: {error}"}
        advice = f"Install v2v {self.release} there, under this Python version, and restart it."
        if "lacks" in answer:
            worker.problem = f"the worker {worker.address} has no usable v2v ({answer['lacks']})."
        elif answer["release"] != self.release:
            worker.problem = f"the worker {worker.address} has v2v {answer['release']}."
        worker.problem = worker.problem and f"{worker.problem} {advice}"
        worker.host = answer.get("host", "")
        return worker


@contextlib.asynccontextmanager
async def connect(address: str | None, workers: int | None) -> AsyncIterator[Cluster]:
    async with contextlib.AsyncExitStack() as stack:
        stack.enter_context(_quiet())
        target: Any = address
        if address is None:
            stack.enter_context(dask.config.set(_CONFIG))
            target = await stack.enter_async_context(_local(workers))
        options = {"asynchronous": True, "set_as_default": False, "timeout": CONNECT_S}
        client: Any = distributed.Client(target, **options)  # type: ignore[no-untyped-call]
        stack.push_async_callback(_close, client)
        try:
            await asyncio.wait_for(_ready(client), 2 * CONNECT_S)
        except (OSError, RuntimeError, TypeError) as error:
            reason = error.__cause__ or error
            problem = f"no Dask scheduler answers at {address or 'a local port'}"
            advice = "Check the address, and that `dask scheduler` is running."
            raise RunError(f"{problem} ({str(reason) or 'timed out'}). {advice}") from None
        yield Cluster(client, address or "in this process")


async def _ready(client: Any) -> None:
    await client


async def _close(client: Any) -> None:
    with contextlib.suppress(OSError):
        await asyncio.wait_for(client.close(), CONNECT_S)


def _local(workers: int | None) -> Any:
    """Each run is a process anyway, so one worker's threads are enough, and none can be left."""
    return distributed.LocalCluster(  # type: ignore[no-untyped-call]
        n_workers=1,
        threads_per_worker=workers or len(os.sched_getaffinity(0)),
        processes=False,
        host=_LOOPBACK,
        security=True,  # Or any user of this host could have it run their code.
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": f"{_LOOPBACK}:0"},
        memory_limit=0,
        silence_logs=logging.CRITICAL + 1,
        asynchronous=True,
    )


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    loggers = [logging.getLogger(name) for name in ("distributed", "tornado", "asyncio")]
    levels = [logger.level for logger in loggers]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="distributed")
        for logger in loggers:
            logger.setLevel(logging.CRITICAL + 1)
        try:
            yield
        finally:
            for logger, level in zip(loggers, levels, strict=True):
                logger.setLevel(level)
