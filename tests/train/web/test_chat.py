"""A language model as the opponent on the page."""

from playwright.sync_api import expect

from browsing import server


def test_the_page_waits_for_a_slow_model_and_asks_again_after_a_bad_reply(chat, visit):
    chat.answer = lambda request: "Nice move!" if request["number"] == 1 else chat.stall(request)
    with server(chat.spec(replies="none")) as (address, _):
        you = visit(address)
        you.open("blue=guest-1")
        assert not chat.contacts
        you['.column[data-column="4"]'].click()
        expect(you.page.get_by_role("alert")).to_contain_text("Nice move!", timeout=60_000)
        with you.page.expect_response(lambda response: "move" in response.url and response.json().get("unfinished")):
            you.button("Retry").click()
        chat.released.set()
        you.sees("41")
    assert len({request["seed"] for request in chat.requests}) == len(chat.requests) == 2
