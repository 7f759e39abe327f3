"""Writes the table in docs/settings.md from the class: python -m benchmarks.settings_table"""

import re
from pathlib import Path

from framescout.settings import Settings

PAGE = Path(__file__).parents[1] / "docs/settings.md"


def current_page() -> str:
    rows = ["| Variable | Default | Meaning |", "|---|---|---|"]
    for name, field in Settings.model_fields.items():
        default = ",".join(field.default) if isinstance(field.default, list) else field.default
        shown = "" if field.default_factory or default in (None, "") else f"`{default}`"
        rows.append(f"| `FRAMESCOUT_{name.upper()}` | {shown} | {' '.join(field.description.split())} |")
    return re.sub(
        r"\| Variable .*?\n\n",
        lambda _: "\n".join(rows) + "\n\n",
        PAGE.read_text("utf-8"),
        count=1,
        flags=re.S,
    )


if __name__ == "__main__":
    PAGE.write_text(current_page(), "utf-8")
