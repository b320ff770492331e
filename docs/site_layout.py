"""A MkDocs hook that lays the site out as the repository is, so that a link works in both."""

import re
from pathlib import Path

from mkdocs.structure.files import File, Files

ROOT = Path(__file__).resolve().parent.parent
RELATIVE_LINK = re.compile(r"\]\(([^)#:]+)[#)]")


def linked_files(starts):
    """These files, and every file that links lead to from them."""
    found, waiting = set(), list(starts)
    while waiting:
        path = waiting.pop().resolve()
        if path in found or not path.is_file():  # MkDocs reports a broken link
            continue
        found.add(path)
        if path.suffix == ".md":
            waiting += [
                path.parent / link for link in RELATIVE_LINK.findall(path.read_text("utf-8"))
            ]
    return sorted(found)


def on_files(files, config):
    starts = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("docs/*.css")]
    of_theme = [file for file in files if file.src_dir != config.docs_dir]
    ours = [
        File(
            path.relative_to(ROOT).as_posix(), str(ROOT), config.site_dir, config.use_directory_urls
        )
        for path in linked_files(starts)
    ]
    return Files(of_theme + ours)
