"""The pages of `diff` and `check`, in a real browser."""

import pypdfium2
import pytest
from playwright.sync_api import expect

from sift_hf import check, diff

OLD = "Pay within 30 days. The flat is small. We may end it prior to May. You shall heat it. " + "x" * 200
NEW = "Pay within 60 days. The flat is small. We may end it before May. You may heat it. " + "x" * 200
FITS = "document.documentElement.scrollWidth <= window.innerWidth"
pytestmark = pytest.mark.slow


@pytest.fixture
def phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    return page


def is_dark(page):
    return sum(page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/g).map(Number)")[:3]) < 150


def test_the_diff_by_keyboard_on_a_dark_phone(phone):
    phone.set_content(diff(OLD, NEW, model=None).html)
    assert phone.evaluate(FITS) and is_dark(phone)
    expect(phone.locator("ins", has_text="before")).to_be_hidden()
    for key, word in (("n", "60"), ("n", "may"), ("p", "60")):
        phone.keyboard.press(key)
        expect(phone.locator(":focus ins")).to_have_text(word)
    phone.keyboard.press("Tab")
    phone.keyboard.press("Enter")
    expect(phone.locator(".graphs[open] svg")).to_be_visible()
    phone.get_by_role("button", name="Show rewordings").press("Enter")
    expect(phone.locator("ins", has_text="before")).to_be_visible()
    lines = [
        phone.locator(tag).first.evaluate("one => getComputedStyle(one).textDecorationLine") for tag in ("del", "ins")
    ]
    assert lines == ["line-through", "underline"] and phone.evaluate(FITS)


def test_a_sentence_shows_its_evidence_and_prints_with_it(page):
    filler = "\n\n".join(f"Crate {number} was left in the yard." for number in range(80))
    page.set_viewport_size({"width": 900, "height": 500})
    page.set_content(check(f"{filler}\n\n{OLD}", "Hello! " + "The flat is small. " * 20 + "Pay within 90 days.").html)
    expect(page.locator("article").first).to_contain_text("no claim")
    page.locator("article").last.focus()
    expect(page.locator("#source .best")).to_have_text("Pay within 30 days.")
    expect(page.locator("#source .best")).to_be_in_viewport()
    expect(page.locator("mark", has_text="90")).to_be_visible()
    expect(page.locator("blockquote").first).to_be_hidden()
    page.emulate_media(media="print")
    expect(page.locator("blockquote").first).to_be_visible()
    expect(page.locator("li")).to_contain_text('the source has "30 days"')


@pytest.fixture
def long_report(page, tmp_path):
    old = [f"Clause {number} is due prior to week {number}." for number in range(30)]
    new = [
        text.replace("prior to", "before") if at % 3 == 0 else text.replace("is due", "is not due")
        for at, text in enumerate(old)
    ]
    diff("\n\n".join(old), "\n\n".join(new), model=None).save(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    return page


def test_the_diff_keeps_its_place(long_report):
    page = long_report
    expect(page.get_by_text("8 more", exact=True)).to_be_visible()
    page.locator("ol a").nth(9).click()
    page.go_back()
    expect(page.get_by_role("heading", name="Most important changes")).to_be_in_viewport()
    page.keyboard.press("n")
    page.locator(".matters").nth(12).evaluate("one => { one.scrollIntoView(); scrollBy(0, 30); }")
    page.keyboard.press("n")
    expect(page.locator(".matters").nth(13)).to_be_focused()
    for _ in range(2):  # past its graphs
        page.keyboard.press("Tab")
    expect(page.locator(".folded > summary").nth(7)).to_be_focused()


def test_the_diff_prints_its_rewordings_and_no_buttons(long_report):
    long_report.mouse.wheel(0, 900)
    printed = "".join(one.get_textpage().get_text_range() for one in pypdfium2.PdfDocument(long_report.pdf()))
    assert "Clause 27 is due before week 27." in printed and "Next (n)" not in printed
    long_report.emulate_media(color_scheme="dark")
    assert "invert" in long_report.locator(".graphs svg").first.evaluate("one => getComputedStyle(one).filter")
