"""The web server: one page and a few JSON routes, for this machine's browser alone."""

import json
import os
import re
import socket
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import anyio
import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from c4env.errors import InputError, whole_number
from c4env.threads import time_limit
from c4train.play.menu import build_menu
from c4train.play.pupil import classroom
from c4train.play.referee import Answer, Question, Referee

MAX_BODY_BYTES = 4096
REQUEST_SECONDS = 10.0
_PAGE = Path(__file__).parent / "page"
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}

Endpoint = Callable[[Request], Awaitable[Response]]


def serve(specs: Sequence[str], port: int, learn: Path | None, announce: Callable[[str], object]) -> None:
    """Serve on 127.0.0.1 until Ctrl-C."""
    with ExitStack() as stack:
        try:
            listener = stack.enter_context(socket.create_server(("127.0.0.1", whole_number("port", port, 0, 65535))))
        except OSError as error:
            reason = os.strerror(error.errno or 0)
            raise InputError(f"Can't listen on port {port}: {reason}. Choose another with --port.") from error
        if learn:
            stack.enter_context(classroom(learn))
        referee = Referee(build_menu(specs, learn))
        referee.warm_up()
        announce(f"http://127.0.0.1:{listener.getsockname()[1]}/")
        config = uvicorn.Config(make_app(referee), log_level="warning", lifespan="off", timeout_graceful_shutdown=1)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def make_app(referee: Referee, seconds: float = REQUEST_SECONDS) -> Starlette:
    async def offers(_: Request) -> Response:
        return JSONResponse(referee.offers())

    questions = (referee.state, referee.move, referee.thoughts, referee.review)
    routes = [
        Route("/", _file(_PAGE / "index.html")),
        *(Route(f"/{path.name}", _file(path)) for path in _PAGE.iterdir() if path.suffix in _TYPES),
        Route("/api/offers", offers),
        *(Route(f"/api/{answer.__name__}", _answering(answer, seconds), methods=["POST"]) for answer in questions),
    ]
    return Starlette(routes=routes, middleware=[Middleware(BaseHTTPMiddleware, dispatch=_only_our_page)])


async def _only_our_page(request: Request, call_next: RequestResponseEndpoint) -> Response:
    """Any site that the user visits can make the browser call a local port, by its own name or by ours."""
    host = request.headers.get("host", "")
    if not re.fullmatch(r"(127\.0\.0\.1|localhost)(:\d+)?", host, re.IGNORECASE):
        return _error(403, "This server answers only to the host 127.0.0.1 or localhost.")
    if request.headers.get("origin", f"http://{host}") != f"http://{host}":
        return _error(403, "This server answers only to its own page, and the request has a foreign Origin.")
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES or len(request.url.query) > MAX_BODY_BYTES:
        return _too_large()
    response = await call_next(request)
    response.headers.update(_HEADERS)
    return response


def _file(path: Path) -> Endpoint:
    async def endpoint(_: Request) -> Response:
        return FileResponse(path, media_type=_TYPES[path.suffix])

    return endpoint


def _answering(answer: Callable[[Question], Answer], seconds: float) -> Endpoint:
    def think(body: bytes) -> Answer:
        try:
            values = json.loads(body)
        except (ValueError, RecursionError) as error:
            raise InputError("The request's body is not JSON.") from error
        with time_limit(seconds):
            return answer(Question.read(values, "The request"))

    async def endpoint(request: Request) -> Response:
        try:
            with anyio.fail_after(seconds + 0.5):  # for a slow sender, and for a user's player that can't be stopped
                body = b""
                async for chunk in request.stream():
                    body += chunk
                    if len(body) > MAX_BODY_BYTES:
                        return _too_large()
                return JSONResponse(await anyio.to_thread.run_sync(think, body, abandon_on_cancel=True))
        except InputError as error:
            return _error(400, str(error))
        except TimeoutError:
            return _error(503, f"No answer within {seconds:g} seconds. Choose a smaller depth or a quicker player.")
        except OSError as error:
            return _error(507, f"The game could not be saved: {error.strerror}.")

    return endpoint


def _too_large() -> Response:
    return _error(413, f"The request is larger than the limit of {MAX_BODY_BYTES:,} bytes.")


def _error(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)
