"""Drives Firefox and WebKit by WebDriver's commands, since Playwright needs patched builds of them."""

import json
import os
import socket
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

import httpx

from runs import running, wait_for

_PREFERENCES = {
    "marionette.port": 0,  # any free one, which it writes into the profile
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}
_ELEMENT = "element-6066-11e4-a52e-4f735466cecf"  # WebDriver's key for a reference to one
_TIMEOUTS = {"script": 120_000, "implicit": 60_000}
_PATHS = {
    "Navigate": "url",
    "ExecuteScript": "execute/sync",
    "FindElement": "element",
    "ElementClick": "element/{id}/click",
}
_running = partial(running, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


class Tab:
    """Has those methods of Playwright's `Page` that the tests of every browser use."""

    def __init__(self, call):
        self._call = call

    def goto(self, url):
        self._call("Navigate", url=url)

    def evaluate(self, function, argument=None):
        return self._call("ExecuteScript", script=f"return ({function})(arguments[0])", args=[argument])

    def wait_for_selector(self, selector):
        return self._call("FindElement", using="css selector", value=selector)[_ELEMENT]

    def click(self, selector):
        self._call("ElementClick", id=self.wait_for_selector(selector))


@contextmanager
def in_firefox(program, profile):
    """By Marionette, its own protocol."""
    (profile / "user.js").write_text("".join(f'user_pref("{k}", {json.dumps(v)});\n' for k, v in _PREFERENCES.items()))
    port = profile / "MarionetteActivePort"
    with _running([program, "--headless", "--marionette", "--profile", profile]):
        address = "127.0.0.1", int(wait_for(lambda: port.exists() and port.read_text()))
        with socket.create_connection(address, timeout=180) as connection, connection.makefile("rwb") as stream:
            _receive(stream)
            _ask_marionette(stream, "NewSession", timeouts=_TIMEOUTS)
            yield Tab(partial(_ask_marionette, stream))


@contextmanager
def in_webkit(driver, xvfb, home):
    """It has no headless mode, so it gets a display of its own."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with ExitStack() as stack:
        display = stack.enter_context(_running([xvfb, "-displayfd", "1", "-nolisten", "tcp"], stdout=subprocess.PIPE))
        variables = os.environ | {"DISPLAY": f":{int(display.stdout.readline())}", "HOME": str(home)}
        variables["WEBKIT_DISABLE_COMPOSITING_MODE"] = "1"  # on this display, the compositor now and then crashes
        stack.enter_context(_running([driver, f"--port={port}"], env=variables))
        client = stack.enter_context(httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=180, trust_env=False))
        wait_for(lambda: _is_up(client))
        session = _post(client, "/session", {"capabilities": {"alwaysMatch": {"timeouts": _TIMEOUTS}}})["sessionId"]
        stack.callback(client.delete, f"/session/{session}")
        yield Tab(
            lambda command, **given: _post(client, f"/session/{session}/{_PATHS[command].format(**given)}", given)
        )


def _ask_marionette(stream, command, **parameters):
    message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
    stream.write(b"%d:%s" % (len(message), message))
    stream.flush()
    _, _, error, result = _receive(stream)
    assert error is None, error
    return result.get("value")


def _receive(stream):
    length = b""
    while (character := stream.read(1)) not in (b":", b""):
        length += character
    return json.loads(stream.read(int(length)))


def _is_up(client):
    with suppress(httpx.ConnectError):
        return client.get("/status").is_success


def _post(client, path, parameters):
    response = client.post(path, json=parameters)
    assert response.is_success, response.text
    return response.json()["value"]
