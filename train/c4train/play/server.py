"""The web server: one page and a few JSON routes, for this machine's browser alone."""

import json
import mimetypes
import os
import socket
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import anyio
import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from c4env.errors import InputError, whole_number
from c4env.runtime.threads import time_limit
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


class _Server(uvicorn.Server):
    """Stops at once: the requests in hand are answered with an error, not waited for."""

    was_busy = False

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for request in self.config.app.state.in_hand:  # type: ignore[union-attr]
            self.was_busy = True
            request.cancel()
        await super().shutdown(sockets)


def serve(
    specs: Sequence[str], port: int, learn: Path | None, announce: Callable[[str], object], board: str | None = None
) -> bool:
    """Serve on 127.0.0.1 until Ctrl-C, with `board` beside the usual ones. Returns whether a search may still run."""
    with ExitStack() as stack:
        try:
            listener = stack.enter_context(socket.create_server(("127.0.0.1", whole_number("port", port, 0, 65535))))
        except OSError as error:
            reason = os.strerror(error.errno or 0)
            raise InputError(f"Can't listen on port {port}: {reason}. Choose another with --port.") from error
        if learn:
            stack.enter_context(classroom(learn))
        referee = Referee(build_menu(specs, learn, board))
        stack.callback(referee.finish_saving)
        referee.warm_up()
        config = uvicorn.Config(make_app(referee), log_level="warning", lifespan="off", timeout_graceful_shutdown=1)
        server = _Server(config)
        with suppress(KeyboardInterrupt):
            announce(f"http://127.0.0.1:{listener.getsockname()[1]}/")
            server.run([listener])
    return server.was_busy


def make_app(referee: Referee, seconds: float = REQUEST_SECONDS) -> Starlette:
    async def offers(_: Request) -> Response:
        return JSONResponse(referee.offers())

    questions = [referee.state, referee.move, referee.thoughts, referee.review]
    questions += [referee.better, referee.hint, referee.read, referee.record]
    api = [
        Route("/offers", offers),
        *(Route(f"/{answer.__name__}", _answering(answer, seconds), methods=["POST"]) for answer in questions),
    ]
    # Windows' registry may give a suffix another type, and a browser then refuses the file.
    for suffix, media_type in _TYPES.items():
        mimetypes.add_type(media_type, suffix)
    # Any site that the user visits can make the browser call a local port, by its own name or by ours.
    guards = [
        Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"]),
        Middleware(BaseHTTPMiddleware, dispatch=_only_our_page),
    ]
    routes = [Mount("/api", routes=api), Mount("/", StaticFiles(directory=_PAGE, html=True))]
    app = Starlette(routes=routes, middleware=guards)
    app.state.in_hand = set()  # the cancel scope of each request that is being answered
    return app


async def _only_our_page(request: Request, call_next: RequestResponseEndpoint) -> Response:
    origin = f"http://{request.headers['host']}"
    if request.headers.get("origin", origin) != origin:
        return _error(403, "This server answers only to its own page, and the request has a foreign Origin.")
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES or len(request.url.query) > MAX_BODY_BYTES:
        return _too_large()
    response = await call_next(request)
    response.headers.update(_HEADERS)
    return response


def _answering(answer: Callable[[Question], Answer], seconds: float) -> Endpoint:
    def think(body: bytes) -> Answer:
        try:
            values = json.loads(body)
        except (ValueError, RecursionError) as error:
            raise InputError("The request's body is not JSON.") from error
        with time_limit(seconds):
            return answer(Question.read(values, "The request"))

    async def respond(request: Request) -> Response:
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
        except ClientDisconnect:  # the page has moved on
            return _error(400, "The request was cut short.")
        except TimeoutError:
            return _error(503, f"No answer within {seconds:g} seconds. Choose a smaller depth or a quicker player.")
        except OSError as error:
            return _error(507, f"The game could not be saved: {error.strerror}.")

    async def endpoint(request: Request) -> Response:
        with anyio.CancelScope() as scope:
            request.app.state.in_hand.add(scope)
            try:
                return await respond(request)
            finally:
                request.app.state.in_hand.remove(scope)
        return JSONResponse({"error": "The server has stopped. Start c4 web again.", "is_stopping": True}, 503)

    return endpoint


def _too_large() -> Response:
    return _error(413, f"The request is larger than the limit of {MAX_BODY_BYTES:,} bytes.")


def _error(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)
