"""MkDocs hooks that complete the manual's site (mkdocs.yml).

The pages in docs/ also read well in the repository, and link to files outside it. Here those files
become pages too, the reference is generated from the code, and formulas become MathML.
"""

import html
import json
import os
import re
import runpy
from pathlib import Path
from typing import Any

from latex2mathml.converter import convert
from mkdocs.structure.files import File

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"

_LINK = re.compile(r"(?<=\]\()(?!\w+:|#)([^)#\s]+)")
_FORMULA = re.compile(r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>', re.DOTALL)
# The file that each page is made from.
_sources: dict[str, Path] = {}


def on_files(files: Any, config: Any) -> Any:
    _sources.clear()
    _sources.update({page.src_uri: Path(page.abs_src_path) for page in files.documentation_pages()})
    waiting = [ROOT / "README.md", *DOCS.glob("*.ipynb"), *_sources.values()]
    while waiting:
        path = waiting.pop()
        name, text = _page_name(path), _as_markdown(path)
        if name not in _sources:
            _sources[name] = path
            files.append(File.generated(config, name, content=text))
        linked = {(path.parent / link).resolve() for link in _LINK.findall(text)}
        if path.suffix in (".md", ".ipynb"):
            outside = (file for file in linked if file.exists() and DOCS not in file.parents)
            waiting += [file for file in outside if _page_name(file) not in _sources]
    reference = runpy.run_path(str(ROOT / "tools/reference.py"))["pages"]()
    for name, text in reference.items():
        files.append(File.generated(config, f"reference/{name}.md", content=text))
    return files


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    source = _sources.get(page.file.src_uri)
    if source is None or source.suffix not in (".md", ".ipynb"):
        return markdown

    def within_site(link: re.Match[str]) -> str:
        target = (source.parent / link[0]).resolve()
        if not target.exists():
            return link[0]
        return os.path.relpath(_page_name(target), Path(page.file.src_uri).parent)

    return _LINK.sub(within_site, markdown)


def on_page_content(content: str, **_: Any) -> str:
    def as_mathml(formula: re.Match[str]) -> str:
        display = "block" if formula[1] == "div" else "inline"
        mathml = convert(html.unescape(formula[2]), display=display)
        return f'<{formula[1]} class="arithmatex">{mathml}</{formula[1]}>'

    return _FORMULA.sub(as_mathml, content)


def _page_name(path: Path) -> str:
    if path == ROOT / "README.md":
        return "index.md"
    if DOCS in path.parents:
        return path.relative_to(DOCS).as_posix().replace(".ipynb", ".md")
    return f"files/{path.relative_to(ROOT).as_posix().removesuffix('.md').lstrip('.')}.md"


def _as_markdown(path: Path) -> str:
    if path.is_dir():
        names = sorted(file.name for file in path.iterdir() if file.is_file())
        return f"# {path.relative_to(ROOT)}\n\n" + "".join(f"- `{name}`\n" for name in names)
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".ipynb":
        cells = [(cell["cell_type"], "".join(cell["source"])) for cell in json.loads(text)["cells"]]
        parts = (f"```python\n{body}\n```" if kind == "code" else body for kind, body in cells)
        return "\n\n".join(parts)
    if path.suffix == ".md":
        return text
    language = {".py": "python", ".yaml": "yaml", ".urdf": "xml", ".xacro": "xml"}.get(path.suffix)
    return f"# {path.relative_to(ROOT)}\n\n````{language or 'text'}\n{text}\n````\n"
