"""The engine: the one thread that touches MLX, and the interface by which the event loop gives it work."""

import asyncio
import threading
import time
from collections.abc import Callable, Generator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from queue import SimpleQueue

from ...conversation import Options
from ...errors import ApiError, StartupError, generation_failed, invalid, one_line
from ...events import Event, Events, Finish
from ..model import Model
from ..planning import Job, plan_completions
from .batch import Tuning, make_batch
from .sequence import Deliver, Sequence

_Delivery = tuple[int, list[Event] | ApiError]


@dataclass(eq=False)
class _Order:
    job: Job
    deliver: Deliver
    abandoned: threading.Event = field(default_factory=threading.Event)


class Engine:
    def __init__(self, load: Callable[[], Model], tuning: Tuning) -> None:
        """Start the thread, and wait until it has loaded the model and generated from it."""
        self._tuning = tuning
        self._orders: SimpleQueue[_Order | None] = SimpleQueue()
        self._admitted = 0
        self._closed = False
        loaded: Future[Model] = Future()
        self._thread = threading.Thread(target=self._work, args=(load, loaded), name="mlx", daemon=True)
        self._thread.start()
        if loaded.exception():
            # MLX cleans up as a thread ends, and that aborts the process if Python is shutting down by then.
            self._thread.join()
        self.model = loaded.result()

    @contextmanager
    def generate(self, jobs: list[Job]) -> Generator[Events]:
        """Run the jobs. Leaving the block abandons those that have not finished."""
        self._check_room(len(jobs))
        loop = asyncio.get_running_loop()
        deliveries: asyncio.Queue[_Delivery] = asyncio.Queue()

        def deliver(index: int, outcome: list[Event] | ApiError) -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(deliveries.put_nowait, (index, outcome))

        abandoned = threading.Event()
        self._admitted += len(jobs)
        try:
            for index, job in enumerate(jobs):
                self._orders.put(_Order(job, partial(deliver, index), abandoned))
            yield _until_finished(deliveries, len(jobs))
        finally:
            abandoned.set()
            self._admitted -= len(jobs)

    async def close(self) -> None:
        """End every running reply with an error, and stop the thread."""
        self._closed = True
        self._orders.put(None)
        await asyncio.to_thread(self._thread.join)

    def _check_room(self, wanted: int) -> None:
        capacity = self._tuning.batch_size + self._tuning.queue_size
        if self._closed:
            raise _shutting_down()
        if wanted > capacity:
            raise invalid("n", f"the request asks for {wanted} choices in all, and at most {capacity} fit")
        if self._admitted + wanted > capacity:
            raise ApiError("The queue is full. Try again shortly.", code="rate_limit_exceeded", status=429)

    def _work(self, load: Callable[[], Model], loaded: Future[Model]) -> None:
        try:
            model = load()
            worker = _Worker(model, self._tuning)
            worker.warm_up()
        except Exception as error:
            loaded.set_exception(error)
            return
        loaded.set_result(model)
        while True:
            if worker.busy and self._orders.empty():
                worker.step()
            elif order := self._orders.get():
                if not worker.busy:
                    time.sleep(self._tuning.gather_seconds)
                worker.start(order)
            else:
                worker.abort(_shutting_down())
                return


class _Worker:
    """The MLX thread's state. No exception in generation gets past it."""

    def __init__(self, model: Model, tuning: Tuning) -> None:
        self._model = model
        self._tuning = tuning
        self._batch = make_batch(model.network, tuning)
        self._running: dict[_Order, Sequence] = {}

    @property
    def busy(self) -> bool:
        return bool(self._running)

    def warm_up(self) -> None:
        """Generate two tokens before serving, so that MLX compiles its kernels and a broken model fails early."""
        outcomes: list[list[Event] | ApiError] = []
        (job,) = plan_completions(self._model, ["One, two"], Options(limit=2))
        self.start(_Order(job, outcomes.append))
        while self.busy:
            self.step()
        if isinstance(outcomes[-1], ApiError):
            raise StartupError(f"cannot run the model {self._model.name!r}: {one_line(outcomes[-1])}")

    def start(self, order: _Order) -> None:
        try:
            sequence = Sequence(order.job, self._model.vocabulary, order.deliver)
            self._batch.add(sequence)
        except Exception as error:
            order.deliver(generation_failed(error))
        else:
            self._running[order] = sequence

    def step(self) -> None:
        try:
            self._batch.step()
            for order, sequence in list(self._running.items()):
                sequence.read(ahead=self._tuning.run_ahead)
                if sequence.over or order.abandoned.is_set():
                    del self._running[order]
                    self._batch.remove(sequence)
        except Exception as error:
            # The batch's caches are now in an unknown state, so the whole batch is discarded.
            self.abort(generation_failed(error))
            self._batch = make_batch(self._model.network, self._tuning)

    def abort(self, error: ApiError) -> None:
        for sequence in self._running.values():
            sequence.fail(error)
        self._running.clear()
        with suppress(Exception):  # a device that has just failed may do so again
            self._batch.close()


async def _until_finished(deliveries: asyncio.Queue[_Delivery], unfinished: int) -> Events:
    while unfinished:
        index, outcome = await deliveries.get()
        if isinstance(outcome, ApiError):
            raise outcome
        for event in outcome:
            unfinished -= isinstance(event, Finish)
            yield index, event


def _shutting_down() -> ApiError:
    return ApiError("The server is shutting down.", code="shutting_down", status=503)
