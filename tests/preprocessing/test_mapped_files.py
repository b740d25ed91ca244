import re
import sys
from pathlib import Path

import pytest
from datasets import Dataset, load_from_disk

from sift_hf.preprocessing.mapped_files import release_pages


def resident_kilobytes(dataset):
    file = Path(dataset.cache_files[0]["filename"]).resolve()
    mappings = Path("/proc/self/smaps").read_text()
    return sum(map(int, re.findall(rf"{re.escape(str(file))}\n(?:.*\n)*?Rss: +(\d+)", mappings)))


@pytest.mark.skipif(sys.platform != "linux", reason="pages are released on Linux alone")
def test_released_pages_leave_memory_and_read_the_same(tmp_path):
    texts = [f"row {number} " * 200 for number in range(2000)]
    Dataset.from_dict({"text": texts}).save_to_disk(tmp_path / "rows")
    dataset = load_from_disk(tmp_path / "rows")
    assert dataset[:]["text"] == texts
    assert resident_kilobytes(dataset) > 2000

    release_pages(dataset)

    assert resident_kilobytes(dataset) == 0
    assert dataset[:]["text"] == texts
