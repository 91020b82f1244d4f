"""A Dask cluster, as a place for the parallel map to run."""

import _thread
import socket
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from typing import Any

from vinelang import __version__
from vinelang.errors import InputError, listing

try:
    import cloudpickle
    import distributed
    from distributed.comm.addressing import get_address_host_port
    from distributed.security import Security
except ImportError:
    raise InputError("a cluster needs Dask", 'install it with `pip install ".[cluster]"` in a clone') from None

_SECONDS_TO_CONNECT = 5
_SECONDS_WITHOUT_WORKERS = 30  # a cluster that scales up needs a while to start one
_BATCHES_PER_THREAD = 8  # enough to even out the load, and too few for Dask's cost per task to count


class DaskCluster:
    """A connection to the scheduler at `address`, or a host's own `distributed.Client`."""

    def __init__(self, address: Any) -> None:
        is_given = isinstance(address, distributed.Client)
        self._client = address if is_given else _connect(str(getattr(address, "scheduler_address", address)))
        self._address = self._client.scheduler.address
        # A collection can strike while Dask holds a lock that closing needs, so that is left to another thread.
        self._closer = weakref.finalize(self, _thread.start_new_thread, self._client.close, ())
        self._closer.atexit = False
        if is_given:
            self._closer.detach()

    def close(self) -> None:
        if self._closer.detach():
            self._client.close()

    def threads(self) -> int:
        """How many tasks it runs at once. It waits for a first worker."""
        deadline = time.monotonic() + _SECONDS_WITHOUT_WORKERS
        while self._client.status == "running":
            try:
                if threads := sum(self._client.nthreads().values()):
                    return threads
            except OSError:
                break
            if time.monotonic() > deadline:
                message = f"the cluster at {self._address} has no workers"
                raise InputError(message, f"start some with `dask worker {self._address}`")
            time.sleep(0.2)
        raise self._lost()

    def map[Task, Outcome](self, work: Callable[[Task], Outcome], tasks: Sequence[Task]) -> Iterator[Outcome]:
        size = -(-len(tasks) // (_BATCHES_PER_THREAD * self.threads()))
        self._require_our_version()
        futures: list[Any] = []
        try:
            # As bytes, so that Dask neither looks inside nor hands the kernels read-only arrays.
            [shared] = self._client.scatter([cloudpickle.dumps(work)], broadcast=True, hash=False, direct=False)
            batches = [cloudpickle.dumps(tasks[first : first + size]) for first in range(0, len(tasks), size)]
            futures = [self._client.submit(_run_batch, shared, batch, pure=False) for batch in batches]
            while futures:
                yield from cloudpickle.loads(self._result(futures[0]))
                futures.pop(0)
        except CancelledError, OSError:
            raise self._lost() from None
        except ModuleNotFoundError as error:
            raise InputError(f"a worker lacks the module `{error.name}`", "install it on each worker") from None
        except distributed.KilledWorker:
            raise InputError("workers of the cluster died on this job", "give them more memory") from None
        finally:
            for future in futures:
                future.release()

    def _result(self, future: Any) -> bytes:
        while True:
            try:
                return future.result(timeout=2)
            except TimeoutError:
                self.threads()  # Dask itself would wait forever for workers that have all left

    def _require_our_version(self) -> None:
        def version() -> str:  # local, so that it travels whole, even to a worker without vinelang
            try:
                return __import__("vinelang").__version__
            except ImportError:
                return "none"

        if others := sorted(set(self._client.run(version).values()) - {__version__}):
            message = f"this is vinelang {__version__}, but workers of the cluster have {listing(others)}"
            raise InputError(message, "install the same version on each worker")

    def _lost(self) -> InputError:
        message = f"the connection to the cluster at {self._address} is closed or lost"
        return InputError(message, "check its scheduler and workers, and run this again in an open session")


def _connect(address: str) -> Any:
    hint = "start one with `dask scheduler`, and give the address that it prints, such as tcp://127.0.0.1:8786"
    if not address.strip():  # Dask would start a cluster of its own
        raise InputError("the cluster's address is empty", hint)
    if address.startswith("tls://") and not Security().get_connection_args("client")["ssl_context"]:
        raise InputError(f"{address} needs certificates", "set `distributed.comm.tls` in Dask's configuration")
    try:
        # Dask would try a closed port again and again, and a malformed address leaves its client half made.
        socket.create_connection(get_address_host_port(address), _SECONDS_TO_CONNECT).close()
        return distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except OSError:
        raise InputError(f"no Dask scheduler answers at {address}", hint) from None
    except (ValueError, RuntimeError) as error:
        raise InputError(f"cannot use the cluster address {address}: {error}", hint) from None


def _run_batch(work: bytes, tasks: bytes) -> bytes:
    return cloudpickle.dumps(list(map(cloudpickle.loads(work), cloudpickle.loads(tasks))))
