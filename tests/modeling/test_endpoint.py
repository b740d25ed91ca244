"""The contract is that of https://huggingface.co/docs/inference-endpoints/guides/custom_handler."""

import json

import pytest
from support import WITHOUT_SIFT_HF, make_model, run_python, write

from sift_hf import load_model

AS_THE_TOOLKIT_DOES = """
import importlib.util, json
folder = sys.argv[1]
sys.path.insert(0, folder)
spec = importlib.util.spec_from_file_location("handler", f"{folder}/handler.py")
module = importlib.util.module_from_spec(spec)
spec.loader.exec_module(module)
handler = module.EndpointHandler(folder)
pair = {"text": "The judge thanked the pilot.", "text_pair": "The pilot was thanked."}
answers = [handler({"inputs": pair}), handler({"inputs": [pair] * 3, "parameters": {"top_k": None}})]
for request in ({}, {"inputs": "One text.", "parameters": None}):
    try:
        handler(request)
    except ValueError as error:
        answers.append(str(error))
print(json.dumps(answers))
"""


@pytest.mark.slow
def test_the_handler_answers_in_json_without_this_package(trained, tmp_path):
    printed = run_python("-B", "-c", WITHOUT_SIFT_HF + AS_THE_TOOLKIT_DOES, trained, cwd=tmp_path).stdout
    [one], several, empty, single = json.loads(printed)
    model = load_model(trained)
    expected = model.predict_proba("The judge thanked the pilot.", "The pilot was thanked.")
    assert one == {"label": model.labels[expected.argmax()], "score": pytest.approx(expected.max(), abs=1e-5)}
    assert [both[0]["label"] for both in several] == [one["label"]] * 3 and len(several[0]) == 2
    assert '"inputs"' in empty and "takes pairs" in single


def test_a_handler_of_the_users_own_is_kept(encoder, tmp_path):
    write(tmp_path / "handler.py", "# mine")
    make_model(encoder)[0].save_pretrained(tmp_path)
    assert (tmp_path / "handler.py").read_text() == "# mine"


@pytest.mark.parametrize("own", [False, True])
def test_no_requirements_of_ours_stay_to_break_the_toolkit(encoder, tmp_path, own):
    write(tmp_path / "requirements.txt", "torch>=2.7\ntorch-geometric>=2.8\ntransformers>=5.27,<6\n" + "flask" * own)
    make_model(encoder)[0].save_pretrained(tmp_path)
    assert (tmp_path / "requirements.txt").exists() == own
