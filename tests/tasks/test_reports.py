"""The pages of `diff` and `check`, in a real browser."""

import os
import subprocess
import sys

import httpx
import pytest
from playwright.sync_api import expect
from support import write

from sift_hf import check, diff
from sift_hf.web.jobs_page import serve_jobs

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


def test_a_sentence_shows_its_evidence(phone):
    phone.set_content(check(OLD, "The flat is small. Pay within 90 days.").html)
    phone.locator("summary").nth(1).press("Enter")
    expect(phone.locator("#source .evidence")).to_have_text("Pay within 30 days.")
    expect(phone.locator("mark")).to_have_text("90 days")
    assert phone.evaluate(FITS) and is_dark(phone)


def test_the_app_takes_texts_and_files_and_asks_no_other_host(phone, tmp_path, monkeypatch):
    monkeypatch.setenv("GRADIO_ANALYTICS_ENABLED", "False")
    app, requested = serve_jobs(server_name="127.0.0.1", prevent_thread_lock=True, quiet=True), []
    phone.on("request", lambda request: requested.append(request.url))
    expect.set_options(timeout=60_000)
    try:
        phone.goto(app.local_url)
        phone.get_by_role("button", name="Compare").click()
        expect(phone.get_by_role("alert")).to_contain_text("Old version: give a text or a file")
        phone.get_by_role("textbox", name="Old version").fill(OLD)
        phone.locator("input[type=file]").nth(1).set_input_files(write(tmp_path / "new.md", NEW))
        expect(phone.get_by_label("new.md")).to_be_visible()
        phone.get_by_role("button", name="Compare").click()
        expect(phone.frame_locator("iframe:visible").locator("main")).to_contain_text("30 days → 60 days")
        assert phone.evaluate(FITS)
        phone.set_viewport_size({"width": 900, "height": 700})
        phone.get_by_role("tab", name="Check a summary").click()
        phone.get_by_role("button", name="The council has approved").click()
        expect(phone.get_by_role("textbox", name="Summary")).not_to_be_empty()
        phone.get_by_role("button", name="Check", exact=True).click()
        expect(phone.frame_locator("iframe:visible").locator("mark").first).to_have_text("$21 million")
        stored = phone.evaluate(
            "async () => JSON.stringify([localStorage, sessionStorage, await indexedDB.databases()])"
        )
        assert "council" not in stored and "days" not in stored and stored.endswith("[]]")
    finally:
        app.close()
    assert [
        url for url in requested if not url.startswith((app.local_url or "http://127.0.0.1:", "data:", "blob:"))
    ] == []


def test_uploads_are_private_and_go_when_the_server_is_terminated(tmp_path):
    command, environment = (
        [sys.executable, "-u", "-m", "sift_hf", "app"],
        os.environ | {"GRADIO_TEMP_DIR": str(tmp_path)},
    )
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            url = next(line for line in server.stdout if "http://127.0.0.1" in line).split()[-1]
            httpx.post(f"{url}/gradio_api/upload", files={"files": ("terms.txt", OLD)}, trust_env=False)
            [folder] = tmp_path.iterdir()
            assert len(list(folder.rglob("terms.txt"))) == 1 and folder.stat().st_mode & 0o077 == 0
        finally:
            server.terminate()
    assert not list(tmp_path.iterdir())
