"""A chat server on loopback, which answers as a test tells it to."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PROMPT_TOKENS, REPLY_TOKENS = 100, 3


def completion(text, finish_reason="stop", **message):
    choice = {"index": 0, "message": {"role": "assistant", "content": text, **message}, "finish_reason": finish_reason}
    return {"choices": [choice], "usage": {"prompt_tokens": PROMPT_TOKENS, "completion_tokens": REPLY_TOKENS}}


def first_open_column(request):
    top_row = next(line for line in request["messages"][0]["content"].splitlines() if set(line) <= set(".XO "))
    return f"I play column {top_row.split().index('.') + 1}."


class ChatServer(ThreadingHTTPServer):
    """`answer(request)` gives a reply's text, a whole body, `(status, body, headers)`, or None to hang up."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answer, self.models = first_open_column, None
        self.requests, self.contacts = [], []  # the bodies of those for a reply, and the headers of all
        self.lock, self.released = threading.Lock(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def spec(self, **options):
        return ",".join([f"chat:org/tiny:1b:url={self.url}", *(f"{key}={value}" for key, value in options.items())])

    def stall(self, request):
        self.released.wait(120)
        return first_open_column(request)

    def stop(self):
        self.released.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.contacts.append(self.headers)
        self._send(*(200, {"data": [{"id": name} for name in self.server.models]}) if self.server.models else (404, {}))

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.lock:
            self.server.contacts.append(self.headers)
            self.server.requests.append(request)
            request["number"] = len(self.server.requests)
        answer = self.server.answer(request)
        if answer is not None:
            answer = completion(answer) if isinstance(answer, str) else answer
            self._send(*answer if isinstance(answer, tuple) else (200, answer))

    def _send(self, status, body, headers=()):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        usual = {"Content-Type": "application/json", "Content-Length": len(data), "retry-after-ms": 1}
        with suppress(ConnectionError):  # the client has given up
            self.send_response(status)
            for name, value in (usual | dict(headers)).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass
