"""The snippets on the hosts' pages: Python ones run, and the others come from tested files."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
HOSTS = ["c-interface", "eigen", "fortran", "installing", "petsc", "python"]
PAGES = ["README", *(f"docs/{host}" for host in HOSTS)]
SOURCES = {"c": "*.c", "cpp": "*.[ch]pp", "fortran": "*.f90", "cmake": "CMakeLists.txt"}


@pytest.mark.parametrize("page", PAGES)
def test_page(page):
    snippets = re.findall(r"```(\w+)\n(.*?)```", (ROOT / f"{page}.md").read_text(), re.DOTALL)
    assert snippets
    names = {}
    for language, snippet in snippets:
        if language == "python":
            exec(snippet, names)
        elif language in SOURCES:
            files = [
                f for top in ("examples", "tests") for f in (ROOT / top).rglob(SOURCES[language])
            ]
            texts = [" ".join(file.read_text().split()) for file in files]
            for paragraph in snippet.split("\n\n"):
                assert any(" ".join(paragraph.split()) in text for text in texts), paragraph
