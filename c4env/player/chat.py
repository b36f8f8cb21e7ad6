"""`chat:MODEL`: a language model on a server that has OpenAI's interface for chat completions."""

import hashlib
import os
import re
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from multiprocessing.pool import ThreadPool
from typing import Any

from c4env.errors import InputError, RefereeError, number, require_extra, shown, whole_number
from c4env.player.text_player import Keep, Replies, Request, TextPlayer
from c4env.runtime.kernel_cache import cache_root
from c4env.text import Reply, template_of

_ADDRESS = re.compile(r"https?://(?:[\w.-]+|\[[\da-f:]+\])(?::(\d{1,5}))?(?:/[\w./~%-]*)?", re.IGNORECASE | re.ASCII)
_EXAMPLE = "chat:MODEL:url=http://127.0.0.1:8080/v1"


def chat_player(
    model: str,
    url: str | None = None,
    style: str = "grid",
    parallel: int = 4,
    timeout: float = 300,
    retries: int = 3,
    replies: str | None = None,
    temperature: float | None = None,
    max_tokens: int | None = None,
    max_completion_tokens: int | None = None,
    reasoning_effort: str | None = None,
) -> TextPlayer:
    """The options from `temperature` on go to the server, where they are given. Nothing is sent before a move."""
    url = str(url or os.environ.get("OPENAI_BASE_URL", "")).strip().rstrip("/")
    if not model or "=" in model:
        raise InputError(f"name the model first, as in {_EXAMPLE}.")
    if not url:
        raise InputError(f"there is no default address. Write {_EXAMPLE}, or set OPENAI_BASE_URL.")
    if not (address := _ADDRESS.fullmatch(url)) or int(address[1] or 0) > 65535:
        raise InputError(
            f"its address must have the form in {_EXAMPLE}, and a comma before any further option. "
            "A key goes in the variable OPENAI_API_KEY."
        )
    limits = {"max_tokens": max_tokens, "max_completion_tokens": max_completion_tokens}
    settings: dict[str, Any] = {"model": model}
    settings |= {name: whole_number(name, limit, 1, 10**7) for name, limit in limits.items() if limit is not None}
    settings |= {} if temperature is None else {"temperature": number("temperature", temperature, 0, 100)}
    settings |= {} if reasoning_effort is None else {"reasoning_effort": reasoning_effort}
    template, server = template_of(style), _Server(url, settings, parallel, timeout, retries)
    if replies is None and (root := cache_root()):
        (root / "replies").mkdir(parents=True, exist_ok=True)
        replies = str(root / "replies" / f"{hashlib.sha256(ascii((url, settings)).encode()).hexdigest()[:16]}.jsonl")
    file = None if str(replies).lower() == "none" else str(replies)
    return TextPlayer(f"chat:{model}", server.ask, cache(server.identity), template, Replies(file))


class _Server:
    def __init__(self, url: str, settings: dict[str, Any], parallel: int, timeout: float, retries: int) -> None:
        require_extra("chat", "openai")
        import openai

        self._url, self._settings, self._parallel = url, settings, whole_number("parallel", parallel, 1, 256)
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        self._client = openai.OpenAI(
            base_url=url,
            api_key=self._key or "none",  # the client insists on one, and a local server needs none
            timeout=number("timeout", timeout, 0.001, 10**5),
            max_retries=whole_number("retries", retries, 0, 100),
            # A redirect leads to an address that the user didn't give, and a proxy could read a key in plain HTTP.
            http_client=openai.DefaultHttpxClient(follow_redirects=False, trust_env=url.lower().startswith("https")),
        )

    def identity(self) -> str:
        """A server with one model answers to any name, so what it calls that model tells it from an earlier one."""
        served = []
        with suppress(Exception):  # not every server lists its models
            served = [each.id for each in self._client.with_options(max_retries=0).models.list().data]
        return ascii((self._url, self._settings, served if len(served) == 1 else None))

    def ask(self, requests: Sequence[Request], keep: Keep) -> None:
        """After a failure no further request starts, and the replies that are on their way are kept."""
        has_failed = threading.Event()

        def fetch(request: Request) -> None:
            try:
                if not has_failed.is_set():
                    keep(request, self._reply(request))
            except Exception:
                has_failed.set()
                raise

        with ThreadPool(min(self._parallel, len(requests))) as pool:  # Ctrl-C doesn't wait for this pool's threads
            job = pool.map_async(fetch, requests, chunksize=1)
            while not job.ready():
                job.wait(0.2)  # on Windows, Ctrl-C can't end a wait with no limit
            job.get()

    def _reply(self, request: Request) -> Reply:
        try:
            messages: Any = [{"role": "user", "content": request.prompt}]
            answer = self._client.chat.completions.create(messages=messages, seed=request.seed, **self._settings)
        except Exception as error:
            raise self._failure(
                f"{error}: {getattr(error, 'body', None) or error.__cause__ or type(error).__name__}"
            ) from None
        with suppress(AttributeError, LookupError, TypeError, ValueError):  # the client doesn't check what it got
            choice, used = answer.choices[0], answer.usage
            thought = getattr(choice.message, "reasoning_content", None)
            text = (f"<think>{thought}</think>" if thought else "") + (choice.message.content or "")
            tokens = (int(getattr(used, name, None) or 0) for name in ("prompt_tokens", "completion_tokens"))
            if choice.finish_reason not in ("error", "abort"):
                return Reply(text, choice.finish_reason == "length", *tokens)
        raise self._failure(f"What it sent is no chat completion: {shown(answer, 10**4)}")

    def _failure(self, cause: str) -> RefereeError:
        cause = " ".join((cause.replace(self._key, "[key]") if self._key else cause).split())[:300].rstrip(".")
        return RefereeError(
            f"The server at {self._url} gave no reply. {cause}. That is not scored. Repeat the command to go on. "
            "The options timeout, retries and parallel, or the variable OPENAI_API_KEY, may help."
        )
