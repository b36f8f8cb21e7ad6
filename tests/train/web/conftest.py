import pytest
from playwright.sync_api import sync_playwright

from browsing import RUN, Visitor, server
from c4train import export, train
from runs import small
from webdriver import in_firefox, in_webkit

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@pytest.fixture(scope="package")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("web")


@pytest.fixture(scope="package")
def address(folder):
    train(small(games=300), folder / RUN)
    guests = RUN, "champion:depth=1", "tactical:noise=0.25"
    with server(*guests, "--learn", "pupil", "--board", "5x4", cwd=folder) as (address, _):
        yield address


@pytest.fixture(scope="package")
def wide_address(folder):
    with server("--board", "12x9", cwd=folder) as (address, _):
        yield address


@pytest.fixture(scope="package")
def browser(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="package")
def context(browser):
    context = browser.new_context(has_touch=True, reduced_motion="reduce")
    context.set_default_timeout(60_000)
    return context


@pytest.fixture
def visit(context):
    """Opens tabs. None may raise an error or ask another machine for anything."""
    faults = []

    def new_tab(address):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
        return Visitor(page, address)

    yield new_tab
    for page in context.pages:
        page.close()
    assert not faults


@pytest.fixture
def you(visit, address):
    return visit(address)


@pytest.fixture
def on_a_clock(browser, address):
    """A visitor whose time passes only when the test says so."""
    with browser.new_context(has_touch=True, reduced_motion="reduce") as context:
        context.clock.install(time=0)
        context.clock.pause_at(60)
        yield Visitor(context.new_page(), address)


@pytest.fixture
def tab(browser):
    """For exported pages. It is offline, and its page may raise no error and ask for nothing."""
    faults = []
    with browser.new_context(offline=True, reduced_motion="reduce") as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda ask: ask.is_navigation_request() or ask.url[:5] == "blob:" or faults.append(ask.url))
        yield page
    assert not faults


@pytest.fixture(scope="package")
def firefox_tab(firefox, tmp_path_factory):
    with in_firefox(firefox, tmp_path_factory.mktemp("profile")) as tab:
        yield tab


@pytest.fixture(scope="package")
def webkit_tab(webkit, tmp_path_factory):
    with in_webkit(*webkit, tmp_path_factory.mktemp("home")) as tab:
        yield tab


@pytest.fixture(params=["tab", "firefox_tab", "webkit_tab"], ids=["chromium", "firefox", "webkit"])
def any_tab(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="package")
def master_page(folder):
    export("master", folder / "master.html")
    return folder / "master.html"
