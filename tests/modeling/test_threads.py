import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import chain_graph, make_model
from transformers import pipeline


def in_threads(function, inputs):
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(8) as pool:
            return list(pool.map(function, inputs))
    finally:
        sys.setswitchinterval(interval)


def test_threads_that_share_a_processor_do_not_cut_each_others_texts(encoder):
    _, processor = make_model(encoder, sentence_pair=False)
    text = "The judge called the pilot. " * 12
    graph = chain_graph(text)
    graph["ends"][0] = 0  # its concept is tokenised too, with another limit
    assert in_threads(lambda _: processor(text, graph=graph), range(400)) == [processor(text, graph=graph)] * 400


@pytest.mark.slow
def test_a_pipeline_answers_threads_as_it_answers_one(trained):
    classify = pipeline("text-classification", model=str(trained), trust_remote_code=True)
    pairs = [{"text": "The judge called. " * (1 + row % 5), "text_pair": f"Pilot {row} came."} for row in range(24)]
    assert in_threads(classify, pairs) == list(map(classify, pairs))
