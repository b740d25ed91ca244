"""`sift-hf app` with no model, in a real browser."""

import os
import subprocess
import sys
import time

import docx
import httpx
import psutil
import pytest
from playwright.sync_api import expect
from support import write

OLD, NEW = "Pay within 30 days. The flat is small.", "Pay within 60 days. The flat is small."
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    temporary = tmp_path_factory.mktemp("uploads")
    command, environment = [sys.executable, "-m", "sift_hf", "app"], os.environ | {"TMPDIR": str(temporary)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        process.url, process.temporary = process.stdout.readline().split()[-1], temporary
        assert process.url.startswith("http://127.0.0.1:")
        yield process
        process.terminate()


@pytest.fixture
def app(page, server):
    expect.set_options(timeout=90_000)
    page.goto(server.url)
    return page


def compare(app, old, new):
    for name, text in (("Old version", old), ("New version", new)):
        app.get_by_role("textbox", name=name, exact=True).fill(text)
    app.get_by_role("button", name="Compare").click()


def test_it_takes_texts_and_files_and_gives_the_page_and_the_redline(app, server, tmp_path):
    requested = []
    app.on("request", lambda request: requested.append(request.url))
    app.set_viewport_size({"width": 360, "height": 700})
    compare(app, "", "")
    expect(app.get_by_role("alert")).to_have_text("Old version: give a text or a file.")
    app.get_by_role("textbox", name="Old version", exact=True).fill(OLD)
    app.get_by_label("New version, as a file").set_input_files(write(tmp_path / "<b>.pdf", "%PDF-1.4 damaged"))
    app.get_by_role("button", name="Compare").click()
    expect(app.get_by_role("alert")).to_contain_text("<b>.pdf: ")
    app.get_by_label("New version, as a file").set_input_files(write(tmp_path / "new.md", NEW))
    app.get_by_role("button", name="Compare").click()
    expect(app.frame_locator("iframe").get_by_text("30 days → 60 days")).to_be_in_viewport()
    assert app.evaluate(
        "document.documentElement.scrollHeight <= innerHeight && document.body.scrollWidth <= innerWidth"
    )
    for name in ("page", "Word redline"):
        with app.expect_download() as download:
            app.get_by_role("link", name=f"Download the {name}").click()
        download.value.save_as(tmp_path / download.value.suggested_filename)
    assert "<ins>60</ins>" in (tmp_path / "report.html").read_text()
    assert "30 days → 60 days" in next(iter(docx.Document(tmp_path / "redline.docx").comments)).text
    app.go_back()
    expect(app.get_by_role("textbox", name="Old version", exact=True)).to_have_value(OLD)
    expect(app.locator("iframe")).to_be_hidden()
    assert not [path for path in server.temporary.rglob("*") if path.suffix in (".md", ".pdf", ".docx")]
    assert all(url.startswith((server.url, "blob:", "data:")) for url in requested)
    assert app.evaluate("localStorage.length + sessionStorage.length") == 0


def test_it_checks_an_answer_with_its_question_and_survives_a_network_cut(app):
    app.get_by_role("tab", name="Check an answer").click()
    app.get_by_role("button", name="Fill in an example").click()
    app.context.set_offline(True)
    app.get_by_role("button", name="Check", exact=True).click()
    expect(app.get_by_role("alert")).to_contain_text("cannot be reached")
    app.context.set_offline(False)
    app.get_by_role("button", name="Check", exact=True).click()
    expect(app.frame_locator("iframe").locator("mark", has_text="$21")).to_be_visible()
    expect(app.frame_locator("iframe").get_by_text("What is the news on the bridge?")).to_be_visible()


@pytest.mark.parametrize("leave", ["Stop", "reload"])
def test_a_long_job_blocks_nobody_and_ends_when_it_is_left(app, server, leave):
    compare(app, *(" ".join(f"Crate {number} is {word} today." for number in range(1500)) for word in ("full", "late")))
    expect(app.get_by_role("status").first).to_contain_text("of 1,500")
    form = {name: (None, text) for name, text in (("Old version", OLD), ("New version", NEW))}
    with httpx.stream("POST", f"{server.url}/diff", files=form, headers={"X-Sift-HF": "1"}, trust_env=False) as other:
        assert any('"page"' in line for line in other.iter_lines())
    assert int(app.get_by_role("status").first.inner_text().split()[2].replace(",", "")) < 1000
    app.reload() if leave == "reload" else app.get_by_role("button", name="Stop").click()
    deadline = time.monotonic() + 20  # the whole job would take a minute or more
    while psutil.Process(server.pid).cpu_percent(0.5) > 5:
        assert time.monotonic() < deadline


def test_another_site_cannot_start_a_job(server):
    assert httpx.post(f"{server.url}/diff", data={"Old version": OLD}, trust_env=False).status_code == 404
