"""What is in view, what stays put, and what can be read."""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from browsing import LOST_AS_RED, RUN

PHONES = [(320, 568), (390, 664), (667, 375), (844, 390)]
PLACES = """() => [...document.querySelectorAll("button, select, input")].map((control) => {
  scrollTo(0, 0);
  const { x, y, width, height } = control.getBoundingClientRect();
  return control.id === "retry" ? null : [x, y, width, height];
})"""
END_IS_IN_VIEW = """(box) => {
  const range = new Range();
  range.setStart(box.firstChild, box.firstChild.length - "seed-3:".length);
  range.setEnd(box.firstChild, box.firstChild.length);
  const [end, whole] = [range, box].map((part) => part.getBoundingClientRect());
  return end.left >= whole.left && end.right <= whole.right + 1;
}"""
CUT_MENUS = """(menus) => menus.filter((menu) => {
  const width = menu.offsetWidth;
  menu.style.cssText = "field-sizing: content; width: max-content";
  const needed = menu.offsetWidth;
  menu.style.cssText = "";
  return needed > width;
}).map((menu) => menu.value)"""
# Each text with the lowest contrast, by the WCAG's formula, that it has against its background.
CONTRASTS = """() => {
  const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const linear = (value) => (value <= 10.3 ? value / 3294.6 : ((value / 255 + 0.055) / 1.055) ** 2.4);
  const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
  const behind = (item) => {
    const colour = channels(getComputedStyle(item).backgroundColor);
    return (colour[3] ?? 1) === 1 ? colour : behind(item.parentElement);
  };
  const hasText = (item) => [...item.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
  const texts = [...document.querySelectorAll("main :not(:disabled, .unseen)")].filter(hasText);
  return texts.filter((item) => item.checkVisibility()).map((item) => {
    const ratio = light(channels(getComputedStyle(item).color)) / light(behind(item));
    return [item.textContent, Math.max(ratio, 1 / ratio)];
  });
}"""


@pytest.mark.parametrize(("width", "height"), [*PHONES[::2], (1280, 720)])
def test_no_control_moves_between_two_turns(you, width, height):
    you.page.set_viewport_size({"width": width, "height": height})
    you.open("moves=1717&blue=lines&thinking=1")
    expect(you.message).to_contain_text("chose")
    places = you.page.evaluate(PLACES)
    release = you.hold("move")
    you.drop(1)
    expect(you.status).to_have_text("Blue is thinking…")
    assert you.page.evaluate(PLACES) == places
    release()
    expect(you.message).to_contain_text("chose column 1")
    assert you.page.evaluate(PLACES) == places
    you.page.route("**/api/hint", lambda request: request.abort())
    you.press("h")
    expect(you.button("Retry")).to_be_visible()
    assert you.page.evaluate(PLACES) == places
    you.paste("1212121")
    expect(you.message).to_contain_text("threw away")
    staying = you["#table button, #controls :is(button, input)"].count() if width < 760 else None  # see the next test
    assert you.page.evaluate(PLACES)[:staying] == places[:staying]


@pytest.mark.parametrize("thinking", ["", "&thinking=1"])
def test_on_a_phone_a_review_has_its_chart_on_one_screen_with_the_board(you, thinking):
    you.open(f"moves={LOST_AS_RED}&blue=lines&at=7{thinking}")
    for width, height in PHONES:
        you.page.set_viewport_size({"width": width, "height": height})
        you["#chart"].evaluate("chart => chart.scrollIntoView(false)")
        for part in ("#board", "#message", "#chart"):
            expect(you[part]).to_be_in_viewport(ratio=0.99)


def test_on_a_phone_no_message_or_name_is_cut_off_and_every_control_suits_a_finger(you):
    you.page.set_viewport_size({"width": 320, "height": 568})
    you.open(f"board=5x4&moves=1212123&red={quote(RUN)}&blue=level-medium&thinking=1&paused=1")
    expect(you.message).to_contain_text("The solver disagrees")
    assert you["#words, #meaning"].evaluate_all("all => all.every((box) => box.scrollHeight <= box.clientHeight)")
    assert you["#thinker"].evaluate(END_IS_IN_VIEW)
    for red in ("guest-1", "level-medium", "master:depth=1"):
        you.open(f"board={'5x4' if red == 'guest-1' else '7x6'}&moves=1&red={red}&blue=level-medium&paused=1")
        assert you["#red, #blue"].evaluate_all(CUT_MENUS) == []
    heights = you["button:visible, select, .check"].evaluate_all("all => all.map((control) => control.offsetHeight)")
    assert min(heights) >= 44


@pytest.mark.parametrize("game", ["board=7x6", "board=7x6&thinking=1", "board=7x7&thinking=1", "board=5x4"])
def test_the_board_the_words_and_the_review_arrows_are_in_view_on_a_phone(you, game):
    you.hold("review")
    you.open(f"moves=1212121&blue=lines&{game}")
    for width, height in PHONES:
        you.page.set_viewport_size({"width": width, "height": height})
        for part in ("#status", "#table", "#message", "#back", "#forward", "#branch", "#new", "#pause"):
            expect(you[part]).to_be_in_viewport(ratio=0.99)
        assert you.page.evaluate("document.documentElement.scrollWidth") <= width
        assert you[".column"].first.bounding_box()["width"] >= 30


@pytest.mark.parametrize(("width", "height"), PHONES[::2])
def test_what_is_said_about_a_paste_is_in_view_on_a_phone(you, width, height):
    you.page.set_viewport_size({"width": width, "height": height})
    you.open("moves=&blue=lines")
    you["#moves"].evaluate("box => box.scrollIntoView(false)")
    you.paste("44 53")
    expect(you["#paste-fault"]).to_be_in_viewport(ratio=0.99)
    you.paste("4453 -2")
    for part in ("#notice", "#table"):
        expect(you[part]).to_be_in_viewport(ratio=0.99)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_text_and_mark_is_legible(you, scheme):
    you.page.emulate_media(color_scheme=scheme)
    you.open(f"moves={LOST_AS_RED}&at=7&red=alphabeta&blue=nobody&thinking=1")
    expect(you[".thought.disputed"]).to_be_visible()
    expect(you["#plies .mistake"]).to_have_count(2)
    contrasts = you.page.evaluate(CONTRASTS)
    assert len(contrasts) > 80
    assert [text for text, ratio in contrasts if ratio < 4.5] == []

    def style(selector, name):
        return you[selector].first.evaluate(f"item => getComputedStyle(item).{name}")

    red, blue = (style(f"#plies :nth-child({move})", "color") for move in (3, 4))
    assert style("#plies .mistake", "color") == red != blue
    you["#plies button"].nth(len(LOST_AS_RED) - 1).click()
    you.press("Escape")
    assert style(".column:focus-visible", "outlineColor") != style(".winning", "outlineColor")
