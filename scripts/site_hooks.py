"""For `make docs`: brings the README and the changelog into the site, and checks the links that lead out of it."""

import re
from pathlib import Path

from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File

ROOT = Path(__file__).parents[1]
FROM_THE_ROOT = {"index.md": "README.md", "changelog.md": "CHANGELOG.md"}


def on_files(files, config):
    for page, name in FROM_THE_ROOT.items():
        text = re.sub(r"\]\((?!http|#)", "](../", (ROOT / name).read_text("utf-8")).replace("](../docs/", "](")
        files.append(File.generated(config, page, content=text.replace("../CHANGELOG.md", "changelog.md")))
    return files


def on_page_markdown(markdown, page, **_):
    def as_a_path(link):
        if not (ROOT / link[2]).exists():
            raise PluginError(f"{page.file.src_uri} links to {link[2]}, which doesn't exist.")
        return f"`{link[2]}`" if link[1].strip("`/") in link[2] else f"{link[1]} (`{link[2]}`)"

    return re.sub(r"\[([^][]*)\]\(\.\./([^)]*)\)", as_a_path, markdown)
