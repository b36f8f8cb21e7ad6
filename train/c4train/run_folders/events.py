"""TensorBoard's view of a run."""

import io
import re
import time
from pathlib import Path
from typing import Any

from PIL import Image
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams.summary_v2 import hparams_pb
from tensorboard.plugins.text.summary_v2 import text_pb
from tensorboard.summary.writer.record_writer import RecordWriter

from c4env.game.positions import Positions
from c4env.game.render import as_picture
from c4train.config import Config
from c4train.config.overrides import flattened
from c4train.run_folders.metrics import scalars, steps_of
from c4train.textfile import format_yaml
from c4train.training.reports import Record


class EventLog:
    """Events mirror metrics.jsonl. They are written anew each time a run opens, so no step is missing or doubled."""

    def __init__(self, folder: Path, config: Config, seconds: float) -> None:
        folder.mkdir(exist_ok=True)
        for old in folder.glob("events.out.tfevents.*"):
            old.write_bytes(b"")  # a live TensorBoard never moves on from a file that was deleted
        self._board, self._started = config.board, time.time() - seconds
        self._writer = RecordWriter((folder / f"events.out.tfevents.{time.time():.6f}.c4").open("wb"))
        self._emit(file_version="brain.Event:2")
        self._emit(session_log=SessionLog(status=SessionLog.START))  # a running TensorBoard drops what it had read
        self._emit(summary=text_pb("config", re.sub(r"(?m)^", "    ", format_yaml(config.values()))))
        self._emit(summary=hparams_pb(dict(flattened(config.values())), start_time_secs=self._started))

    def write(self, record: Record) -> None:
        values = [Summary.Value(tag=tag, simple_value=value) for tag, value in scalars(record)]
        if "sample" in record:
            values.append(Summary.Value(tag="sample_game", image=self._picture(record["sample"])))
        self._emit(record["seconds"], step=steps_of(record), summary=Summary(value=values))

    def close(self) -> None:
        self._writer.close()

    def _emit(self, seconds: float = 0, **fields: Any) -> None:
        self._writer.write(Event(wall_time=self._started + seconds, **fields).SerializeToString())
        self._writer.flush()

    def _picture(self, moves: str) -> Any:
        image, png = Image.fromarray(as_picture(Positions.from_moves([moves], self._board), size=32)), io.BytesIO()
        image.save(png, "PNG")
        return Summary.Image(height=image.height, width=image.width, colorspace=3, encoded_image_string=png.getvalue())
