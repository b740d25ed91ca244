import os
import subprocess
import sys

import pytest
from huggingface_hub import SpaceCard
from playwright.sync_api import expect
from support import make_model, run_python

from sift_hf import InputError
from sift_hf.commands import main
from sift_hf.web.model_page import Answers

HOSTILE = "<script>window.hacked=1</script> <img/src=x/onerror=window.hacked=1> barks."
# Refuses, and reports, any look-up or connection that would leave this machine.
OFFLINE_APP = """
import sys
def refuse_others(event, args):
    host = args[0] if event == "socket.getaddrinfo" else args[1][0] if event == "socket.connect" else None
    if host not in (None, "127.0.0.1"):
        print("OUTSIDE", host, flush=True)
        raise OSError(host)
    if event == "socket.bind" and args[1][0] not in ("127.0.0.1", "::1"):
        print("OUTSIDE", args[1], flush=True)
sys.addaudithook(refuse_others)
from sift_hf.commands import main
main(["app", sys.argv[1]])
"""


@pytest.mark.slow
def test_in_a_browser(trained, page, tmp_path):
    command, requested = [sys.executable, "-u", "-c", OFFLINE_APP, str(trained)], []
    page.on("request", lambda request: requested.append(request.url))
    expect.set_options(timeout=60_000)
    answer = page.locator("#answer")

    def ask(*texts):
        for name, text in zip("AB", texts, strict=True):
            page.get_by_label(f"Text {name}").fill(text)
        page.get_by_role("button", name="Predict").click()

    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=tmp_path, env=environment) as server:
        try:
            url = next(line for line in server.stdout if "http://" in line or "OUTSIDE" in line).split()[-1]
            assert url.startswith("http://127.0.0.1:")
            page.goto(url)
            expect(answer.locator(".prediction")).to_contain_text("not_entailment")
            expect(answer.locator(".changes")).to_contain_text("supplier")
            ask("", " ")
            expect(answer).to_contain_text("Type a text.")
            ask("The dog barks.", "")
            expect(answer).to_contain_text("takes two texts")
            expect(answer.locator(".graphs svg")).to_contain_text("barks")
            ask(HOSTILE, "The dog barks.")
            expect(answer.locator(".graphs svg")).to_contain_text("script")
            assert page.evaluate("window.hacked") is None and answer.locator("script, img").count() == 0
            ask("The judge thanked the pilot who landed. " * 25, "The dog barks.")
            expect(answer).to_contain_text("reads only the first 256")
            assert page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")
            ask("word " * 2000, "a")
            expect(answer).to_contain_text("10,000 characters")
            file = {"name": "secret.txt", "mimeType": "text/plain", "buffer": b"a secret"}
            assert page.request.post(f"{url}/gradio_api/upload", multipart={"files": file}).status == 413
            assert not any(b"a secret" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
        finally:
            server.terminate()
        assert "OUTSIDE" not in server.stdout.read()
    assert [found for found in requested if not found.startswith((url, "data:", "blob:"))] == []


def test_single_texts_each_get_a_prediction_and_labels_stay_text(encoder, tmp_path):
    options = {"sentence_pair": False, "id2label": {0: "<b>", 1: "c"}}
    for part in make_model(encoder, **options):
        part.save_pretrained(tmp_path)
    with pytest.raises(InputError, match="carries no parser"):
        Answers(str(tmp_path))
    html = Answers(str(tmp_path), ["dm"]).html("The dog barks.", "The dog barks.")
    assert html.count("&lt;b&gt;") == 2 and "Prediction for B" in html and "Every edge is kept" in html


@pytest.mark.slow
def test_a_space_runs_from_its_own_folder(trained, tmp_path):
    space = tmp_path / "space"
    main(["app", str(trained), "--space", str(space)])
    card = SpaceCard.load(space / "README.md").data
    assert (card.sdk, card.app_file) == ("gradio", "app.py")
    assert "torch-geometric" in (space / "requirements.txt").read_text() and not list(space.glob("model/checkpoint-*"))
    script = (
        "import gradio, runpy, sift_hf.modeling.graph as ours; print(ours.__file__)\n"
        "gradio.Blocks.launch = lambda page, **_: print(page.fns[0].fn('A dog barks.', 'A cat barks.'))\n"
        "runpy.run_path('app.py')"
    )
    printed = run_python("-c", script, cwd=space, env={"GRADIO_ANALYTICS_ENABLED": "False"}).stdout
    assert printed.startswith(str(space)) and "not_entailment" in printed
