import re
from pathlib import Path

from setuptools import find_packages, setup

ROOT = Path(__file__).parent
JOBS = re.findall(r"(?m)^[^#\n]+", (ROOT / "requirements-jobs.txt").read_text(encoding="utf-8"))
TRAINING = [
    "accelerate>=1.16",
    "conllu>=6",
    "evaluate>=0.4.6",
    "networkx>=3",
    "penman>=1.3",
    "scikit-learn>=1.5",
    "scipy>=1.13",
    "torch>=2.7",
    "torch-geometric>=2.8",
    "transformers>=5.27,<6",
]
REDLINE = ["python-docx>=1.2", "python-redlines[docxodus]>=2,<3"]
EXTRAS = {
    "redwoods": ["pydelphin>=1.9"],
    # amrlib needs unidecode (GPL) and word2number without saying so.
    "amr": ["amrlib>=0.8.1", "simplemma>=1.1", "unidecode", "word2number"],
    "spacy": ["spacy>=3.7"],
    "lora": ["peft>=0.22"],
    "onnx": ["onnxscript>=0.7"],
    "documents": ["pypdfium2>=5"],
    "redline": REDLINE,
    "app": ["gradio>=6.34,<7", "python-multipart", *REDLINE],
}
DEVELOPMENT = [
    "fpdf2",
    "hypothesis",
    "mwparserfromhell",
    "mypy",
    "pathspec",
    "playwright",
    "psutil",
    "pytest",
    "pytest-xdist",
    "ruff",
    "setuptools>=77",
    "types-regex",
]


def for_package_index(readme: str) -> str:
    """An index has none of the repository's files: a picture among them goes, and a link to one names its path."""
    local = r"\[([^\]]*)\]\((?![a-z]+:|#)([^)#\s]+)[^)]*\)"
    return re.sub(local, r"\1 (`\2`)", re.sub(f"!{local}\n*", "", readme))


setup(
    name="sift_hf",
    version=re.findall(r'__version__ = "(.+)"', (ROOT / "sift_hf/__init__.py").read_text(encoding="utf-8"))[0],
    description="SIFT and its AMR follow-up as a Hugging Face model, with diff, check and duplicates built on it.",
    long_description=for_package_index((ROOT / "README.md").read_text(encoding="utf-8")),
    long_description_content_type="text/markdown",
    license_expression="MIT AND Apache-2.0 AND CC-BY-SA-4.0",
    license_files=["LICENSE", "sift_hf/hub/licences/*"],
    python_requires=">=3.11",
    # `modeling` and `preprocessing` are too common to install as top-level names.
    packages=[
        *find_packages(include=["sift_hf*"]),
        *(f"sift_hf.{name}" for name in find_packages(include=["modeling", "preprocessing*"])),
    ],
    package_dir={
        "sift_hf": "sift_hf",
        "sift_hf.modeling": "modeling",
        "sift_hf.preprocessing": "preprocessing",
    },
    package_data={
        "sift_hf": [
            "py.typed",
            "bundled_dm/README.md",
            "bundled_dm/*/*",
            "**/*.jinja",
            "web/*.html",
            "inference/ready_models/*",
            "demo/*.txt",
            "hub/licences/*",
        ],
        "sift_hf.modeling": ["lexicon-*.json"],
    },
    install_requires=[*JOBS, *TRAINING],
    extras_require={**EXTRAS, "dev": [*DEVELOPMENT, *(name for names in EXTRAS.values() for name in names)]},
    entry_points={"console_scripts": ["sift-hf = sift_hf.commands:main"]},
)
