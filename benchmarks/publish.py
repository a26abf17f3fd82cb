"""Copy a benchmark's table into the manual, under the comment that bears its name."""

import re
from pathlib import Path

PAGES = Path(__file__).parent.parent / "docs" / "benchmarks"


def replace_table(name: str, markdown: str) -> None:
    marker = f"<!-- {name} -->\n"
    marked_table = re.compile(re.escape(marker) + r"(\n(\|.*\n)+)?")
    for page in PAGES.glob("*.md"):
        text, count = marked_table.subn(lambda _: f"{marker}\n{markdown}\n", page.read_text(encoding="utf-8"))
        if count:
            page.write_text(text, encoding="utf-8")
