"""Importing this says so if transformers is too old for a checkpoint's code. It must run under any version itself."""

import transformers
from packaging.version import Version

OLDEST_TRANSFORMERS = "5.27"

if Version(transformers.__version__).release < Version(OLDEST_TRANSFORMERS).release:
    raise ImportError(
        f"this model needs transformers {OLDEST_TRANSFORMERS} or newer, and {transformers.__version__} is installed: "
        f'run `pip install --upgrade "transformers>={OLDEST_TRANSFORMERS},<6"`'
    )
