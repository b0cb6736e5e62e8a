"""Where the work runs: on threads here, or on a dask cluster."""

import contextlib
import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import dask
import dask.array as da
import dask.system
import numpy as np
import xarray as xr
from dask.diagnostics import ProgressBar
from dask.highlevelgraph import HighLevelGraph

from xregr.io.archives.request import Helpers
from xregr.io.failures import FileError, blaming
from xregr_cli import forking

#: Each worker adds about 100 MB. With these, the command stays under 1 GB.
_MOST_WORKERS = 3
#: Chunks that may lie finished on a cluster, besides one for each thread.
_TICKETS = 3
#: Seconds that a worker waits for a ticket, in case the command was killed.
_PATIENCE = 300
_FOR_ONE, _FOR_ALL = "for one", "for all"


def _count(workers: int | None) -> int:
    return workers or min(dask.system.CPU_COUNT, _MOST_WORKERS)


def helpers(workers: int | None, address: str | None) -> Helpers | None:
    """For the reader. A process with a cluster's threads running is not safe to copy."""
    several = _count(workers) > 1 and forking.POSSIBLE and not address
    return partial(forking.mapped, _count(workers)) if several else None


class Threads:
    def __init__(self, workers: int | None, progress: bool) -> None:
        self._workers = _count(workers)
        self._progress = progress

    def compute(self, work: Sequence[Any]) -> Sequence[Any]:
        # Leaving the pool waits for running tasks, so that none writes after a failure.
        bar = ProgressBar(out=sys.stderr) if self._progress else contextlib.nullcontext()
        with ThreadPoolExecutor(self._workers) as pool, bar:
            return dask.compute(*work, scheduler="threads", pool=pool)

    def store(self, sources: Sequence[Any], targets: Any) -> None:
        stores = da.store(list(sources), targets, lock=False, compute=False)
        self.compute(stores if isinstance(stores, tuple) else [stores])


class Cluster:
    def __init__(self, address: str, progress: bool) -> None:
        with blaming("--scheduler", "A cluster needs distributed: pip install distributed"):
            import distributed
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        with blaming(f"--scheduler {address}"):
            self._client = distributed.Client(address)
        self._address, self._progress = address, progress

    def compute(self, work: Sequence[Any]) -> Sequence[Any]:
        import distributed

        futures = self._client.compute(list(work))
        with self._running(futures):
            if self._progress:
                with contextlib.redirect_stdout(sys.stderr):
                    distributed.progress(futures)
            return self._client.gather(futures)

    def store(self, sources: Sequence[Any], targets: Any) -> None:
        """Fetch each chunk and write it from here, as processes cannot share a NetCDF file.

        A worker waits with each chunk for a ticket, and each chunk written frees one. Otherwise
        the whole result would pile up on the cluster.
        """
        import distributed

        tickets = distributed.Queue(client=self._client)
        for _ in range(_TICKETS):
            tickets.put(_FOR_ONE)
        # If it were fused, a task would hand its chunk over through an alias, which needs a thread.
        # All of those may be waiting for the ticket that this chunk holds.
        waiting = [
            array.map_blocks(_in_turn, tickets.name, meta=array, name=f"in_turn-{i}-{tickets.name}")
            for i, array in enumerate(_optimised(sources))
        ]
        places, running = {}, self._client.persist(waiting, optimize_graph=False)
        for array, target in zip(running, targets, strict=True):
            edges = [np.cumsum((0, *sizes)).tolist() for sizes in array.chunks]
            for future in distributed.futures_of(array):
                each = zip(edges, future.key[1:], strict=True)
                places[future] = target, tuple(slice(*own[i : i + 2]) for own, i in each)
        try:
            with self._running(list(places)):
                for future in distributed.as_completed(places):
                    target, region = places[future]
                    target[region] = future.result()
                    future.release()
                    tickets.put(_FOR_ONE)
        finally:
            # After a failure, let go of the workers that still wait.
            with contextlib.suppress(OSError):
                tickets.put(_FOR_ALL)

    @contextlib.contextmanager
    def _running(self, futures: list[Any]) -> Iterator[None]:
        import distributed

        try:
            yield
        except (distributed.KilledWorker, distributed.CancelledError) as error:
            raise FileError(f"--scheduler {self._address}: {error}") from error
        finally:
            self._client.cancel(futures)

    def close(self) -> None:
        self._client.close()


def _optimised(arrays: Sequence[Any]) -> list[Any]:
    """As one graph. `dask.optimize` would give each array its own copy of the work they share."""
    whole = HighLevelGraph.merge(*(array.dask for array in arrays))
    graph = da.optimize(whole, [array.__dask_keys__() for array in arrays])
    return [da.Array(graph, array.name, array.chunks, meta=array) for array in arrays]


def _in_turn(chunk: Any, queue: str) -> Any:
    import distributed

    with contextlib.suppress(TimeoutError):
        tickets = distributed.Queue(queue, distributed.get_client())
        if tickets.get(timeout=_PATIENCE) == _FOR_ALL:
            tickets.put(_FOR_ALL)
    return chunk


Runner = Threads | Cluster


def loaded(runner: Runner, lazy: Sequence[Any]) -> list[Any]:
    """Copies of some Datasets or DataArrays, computed together.

    dask is given their arrays, as it fails on a Dataset with one variable made from another.
    """
    copies = [data.copy(deep=False) for data in lazy]
    waiting = [v for data in copies for v in _variables(data) if v.chunks is not None]
    for variable, values in zip(waiting, runner.compute([v.data for v in waiting]), strict=True):
        variable.data = values
    return copies


def _variables(data: xr.Dataset | xr.DataArray) -> Iterable[xr.Variable]:
    if isinstance(data, xr.Dataset):
        return data.variables.values()
    return [data.variable, *data.coords.variables.values()]


@contextlib.contextmanager
def started(workers: int | None, address: str | None, quiet: bool) -> Iterator[Runner]:
    if workers and address:
        raise ValueError("--workers is for this machine, and a cluster has its own. Drop one.")
    progress = sys.stderr.isatty() and not quiet
    if not address:
        yield Threads(workers, progress)
        return
    with contextlib.closing(Cluster(address, progress)) as cluster:
        yield cluster
