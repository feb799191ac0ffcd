"""A MkDocs hook that brings into the site the files outside docs/ that its pages link to.

The pages are written to be read in a checkout too, where such links simply work.
"""

import os
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
LINK = re.compile(r"(?<=\]\()[^)#:\s]+(?=[)#])")


def place_in_site(path: Path) -> Path:
    return path.relative_to(DOCS if path.is_relative_to(DOCS) else ROOT)


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for page in DOCS.rglob("*.md"):
        for link in LINK.findall(page.read_text()):
            target = (page.parent / link).resolve()
            name = place_in_site(target).as_posix()
            if target.is_file() and files.get_file_from_path(name) is None:
                files.append(File.generated(config, name, abs_src_path=str(target)))
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    source = Path(page.file.abs_src_path or "/").resolve()
    if not source.is_relative_to(ROOT) or page.file.src_uri.startswith("cpp/"):
        return markdown

    def relink(link: re.Match[str]) -> str:
        target = place_in_site((source.parent / link[0]).resolve())
        return os.path.relpath(target, place_in_site(source).parent)

    return LINK.sub(relink, markdown)
