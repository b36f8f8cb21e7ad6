"""A player that answers in words: it is sent a prompt for each position, and its reply is read for a column."""

import hashlib
import json
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from c4env.errors import InputError, PlayerError, RefereeError, Unanswered, shown
from c4env.game.positions import Positions
from c4env.player.declarations import Meter
from c4env.player.faults import cause_of, failure_on
from c4env.player.source import UNKNOWN_SOURCE
from c4env.runtime.kernels import Array
from c4env.text import Reply, parse_column, prompts, template_of


@dataclass(frozen=True)
class Request:
    id: str  # the same only for the same sample of the same prompt from the same model
    prompt: str
    seed: int


Keep = Callable[[Request, Reply], None]
Ask = Callable[[Sequence[Request], Keep], None]  # hands over each reply as soon as it has come, from any thread


class Replies:
    """Replies by their request's id. With a file, each is added to it as a line of JSON, and outlasts the process."""

    def __init__(self, file: str | Path | None) -> None:
        self.file, self._lock = None if file is None else Path(file).expanduser(), threading.Lock()
        self.by_id: dict[str, Reply] = {}
        text = self.file.read_text("utf-8-sig", "replace") if self.file and self.file.exists() else ""
        for line in text.split("\n"):
            with suppress(ValueError, TypeError, KeyError):  # a kill may cut a line short
                record = json.loads(line)
                self.by_id[record["sample"]] = Reply(**record["reply"])
        if text.strip() and not self.by_id and not text.startswith('{"sample": "'):
            raise InputError(f"{file} is not a file of replies, and is never added to. Name another file.")
        self._add("\n" if text and not text.endswith("\n") else "")  # which finds a bad path before anything is paid

    def keep(self, request: Request, reply: Reply) -> None:
        self._add(json.dumps({"sample": request.id, "prompt": request.prompt, "reply": asdict(reply)}) + "\n")
        self.by_id[request.id] = reply

    def _add(self, text: str) -> None:
        if self.file:
            with self._lock, self.file.open("a", encoding="utf-8") as file:
                file.write(text)


class TextPlayer:
    """`choose` raises `Unanswered` if some replies give no move, and `RefereeError` if the model can't be asked.

    `model` gives a text that changes whenever the replies may, so that a kept reply is never taken for another's.
    """

    def __init__(self, name: str, ask: Ask, model: Callable[[], str], style: str | Path, replies: Replies) -> None:
        self.name, self._ask, self._model, self._template, self._replies = name, ask, model, template_of(style), replies
        self.meter = Meter(str(replies.file) if replies.file else None)
        self.source = UNKNOWN_SOURCE  # what a language model has read isn't known

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        seeds, kept = rng.integers(2**31, size=len(positions)).tolist(), self._replies.by_id
        requests = list(map(self._request, prompts(positions, self._template), seeds))
        if missing := [request for request in requests if request.id not in kept]:
            self._ask(missing, self._replies.keep)
        replies = [kept[request.id] if self._replies.file else kept.pop(request.id) for request in requests]
        answers = [_read(reply, positions[row]) for row, reply in enumerate(replies)]
        faults = {row: answer for row, answer in enumerate(answers) if isinstance(answer, PlayerError)}
        self.meter.counts.update(
            [fault.kind for fault in faults.values()],
            replies=len(replies),
            reused=len(replies) - len(missing),
            prompt_tokens=sum(reply.prompt_tokens for reply in replies),
            reply_tokens=sum(reply.reply_tokens for reply in replies),
        )
        columns = np.array([0 if row in faults else answer for row, answer in enumerate(answers)], np.int64)
        for row, fault in faults.items():
            raise Unanswered(failure_on(self.name, positions[row], fault), columns, faults)
        return columns

    def _request(self, prompt: str, seed: int) -> Request:
        """Matches with the same terms draw the same seeds. A repeat is counted, so that it is a sample of its own."""
        repeats = self.meter.samples[prompt, seed]
        self.meter.samples[prompt, seed] += 1
        digest = hashlib.sha256(ascii((self._model(), prompt, seed, repeats)).encode()).hexdigest()
        return Request(digest[:32], prompt, (seed + repeats) % 2**31)


def _read(reply: Reply, position: Positions) -> int | PlayerError:
    if reply.is_cut_off:  # a number in half a thought is no choice
        return PlayerError("cut_off", f"Its reply was cut off at the limit on tokens: {shown(reply.text)}.")
    column = parse_column(reply.text, position.board)
    if column is None:
        return PlayerError("unreadable", f"Its reply names no single column of the board: {shown(reply.text)}.")
    return column if position.masks()[0, column] else PlayerError("illegal", f"It chose the full column {column + 1}.")


def as_text_player(
    complete: Callable[[list[str]], Sequence[str | Reply | None]],
    style: str | Path = "grid",
    replies: str | Path | None = None,
) -> TextPlayer:
    """A `Player` from a function of a list of prompts to a list of replies, each a text or a `c4env.text.Reply`.

    Args:
        style: As for `c4env.text.prompts`.
        replies: A file to add each prompt and reply to. A reply that it already holds isn't asked for again.

    >>> player = as_text_player(lambda prompts: ["Column 4"] * len(prompts))
    >>> player.choose(Positions.from_moves([""]), np.random.default_rng(0))
    array([3])
    """
    name = getattr(complete, "__name__", type(complete).__name__)

    def ask(requests: Sequence[Request], keep: Keep) -> None:
        try:
            texts = complete([request.prompt for request in requests])
        except Exception as error:
            raise RefereeError(f"{name} gave no replies. It failed with {cause_of(error)}") from error
        is_list = isinstance(texts, list | tuple) and len(texts) == len(requests)
        if not is_list or not all(isinstance(text, str | Reply | None) for text in texts):
            raise RefereeError(f"{name} must return a list of {len(requests):,} texts, and not {shown(texts)}.")
        for request, text in zip(requests, texts, strict=True):
            keep(request, text if isinstance(text, Reply) else Reply(text or ""))

    return TextPlayer(name, ask, lambda: name, style, Replies(replies))
