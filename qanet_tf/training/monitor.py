"""What a person sees of training: a progress bar, log lines and TensorBoard scalars."""

import logging
import os
import time
from pathlib import Path

from tensorboardX.proto.event_pb2 import Event
from tensorboardX.record_writer import RecordWriter
from tensorboardX.summary import scalar
from tqdm import tqdm

from qanet_tf.training.schedule import Budget

log = logging.getLogger(__name__)

LOGS = "logs"  # the folder in a run
SCALAR_STEPS = 20


class Monitor:
    def __init__(self, folder: Path, budget: Budget) -> None:
        self.budget, self.loss = budget, 0.0
        self._examples, self._seconds, self._steps = 0, 0.0, 0
        folder.mkdir(exist_ok=True)
        # Written on this thread: the library's own writer thread dies on a full disk, and then blocks its caller.
        self._events = RecordWriter(str(folder / f"events.out.tfevents.{int(time.time())}.{os.getpid()}"))
        self._bar = tqdm(total=1, initial=budget.progress, bar_format="{percentage:3.0f}%|{bar}| {desc}", smoothing=0)
        if not self._bar.fp.isatty():  # a log file gets a line now and then
            self._bar.mininterval = self._bar.maxinterval = 30
        self._since = time.monotonic(), budget.progress

    @property
    def examples_per_second(self) -> float:
        return self._examples / self._seconds if self._seconds else 0.0

    def step(self, loss: float, rate: float, examples: int, seconds: float) -> None:
        budget = self.budget
        self._steps += 1
        self.loss += (loss - self.loss) / min(self._steps, 50)
        if self._steps == 1:  # it compiled
            self._since = time.monotonic(), budget.progress
        else:
            self._examples, self._seconds = self._examples + examples, self._seconds + seconds
        since, start = self._since
        left = (time.monotonic() - since) * (1 - budget.progress) / max(budget.progress - start, 1e-9)
        text = f"step {budget.step}, loss {self.loss:.3f}, {self.examples_per_second:.0f} examples/s"
        self._bar.set_description_str(
            f"{text}, {tqdm.format_interval(left) if budget.progress > start else '?'} left", False
        )
        self._bar.update(budget.progress - self._bar.n)
        if budget.step % SCALAR_STEPS == 1 or budget.progress >= 1:
            self.scalars("train", loss=self.loss, learning_rate=rate, examples_per_second=self.examples_per_second)

    def scores(self, scores: dict[str, float]) -> None:
        self.scalars("dev", exact=scores["exact"], f1=scores["f1"])
        with tqdm.external_write_mode(self._bar.fp):
            shown = self.budget.step, scores["exact"], scores["f1"], scores["total"]
            log.info("step %d: dev EM %.2f, F1 %.2f on %d questions", *shown)

    def scalars(self, group: str, **values: float) -> None:
        for name, value in values.items():
            event = Event(wall_time=time.time(), step=self.budget.step, summary=scalar(f"{group}/{name}", value))
            self._events.write(event.SerializeToString())
        self._events.flush()

    def end_bar(self) -> None:
        """So that the lines which follow the last step do not run on from it."""
        self._bar.close()

    def close(self) -> None:
        self.end_bar()
        self._events.close()
