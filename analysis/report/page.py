"""One self-contained HTML page, with its figures and tables saved beside it."""

import base64
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from ...tables.writer import write_table
from ..parallel.progress import track
from .figures import save_figure
from .wording import cell

# A longer table is cut short on the page, and stands whole in its CSV file.
MOST_ROWS_SHOWN = 60


@dataclass
class Page:
    """Add blocks in reading order, then `write`. All text is escaped: none of it is markup.

    `simulated` puts a notice at the top of the page and on each figure that the participants
    are simulated.
    """

    title: str
    simulated: bool = False
    blocks: list[dict[str, Any]] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    figures: dict[str, Figure] = field(default_factory=dict)

    def heading(self, text: str, level: int = 2) -> None:
        self.blocks.append({"kind": "heading", "text": text, "level": level})

    def text(self, text: str) -> None:
        self.blocks.append({"kind": "text", "text": text})

    def code(self, text: str) -> None:
        self.blocks.append({"kind": "code", "text": text})

    def bullets(self, items: Iterable[str], lead: str = "") -> None:
        """A list, under a `lead` sentence in bold."""
        self.blocks.append({"kind": "bullets", "lead": lead, "lines": list(items)})

    def table(
        self,
        table: pd.DataFrame,
        caption: str,
        name: str | None = None,
        unshown: Iterable[str] = (),
    ) -> None:
        """Show `table`. With a `name`, also save it under tables/, with its `unshown` columns."""
        if name:
            self.save_table(table, name)
        table = table.drop(columns=list(unshown), errors="ignore")
        shown = _as_text(table.head(MOST_ROWS_SHOWN) if name else table)
        self.blocks.append(
            {
                "kind": "table",
                "caption": caption,
                "name": name,
                "columns": list(shown.columns),
                "numeric": [pd.api.types.is_numeric_dtype(kind) for kind in table.dtypes],
                "rows": shown.to_numpy().tolist(),
                "total": len(table),
            }
        )

    def save_table(self, table: pd.DataFrame, name: str) -> None:
        """Save `table` under tables/, as CSV and LaTeX, without showing it."""
        self.tables[name] = table.assign(simulated=1) if self.simulated else table

    def figure(self, figure: Figure, caption: str, name: str) -> None:
        """Show `figure`, and save it under figures/ as SVG and PDF."""
        if self.simulated:
            title = ", ".join(filter(None, [figure.get_suptitle(), "simulated participants"]))
            figure.suptitle(title[0].upper() + title[1:], fontsize=9, color="#8a4b00")
        self.figures[name] = figure
        self.blocks.append({"kind": "figure", "caption": caption, "name": name})

    def write(self, folder: Path) -> Path:
        """Write report.html, figures/ and tables/ into `folder`. Returns the page's path."""
        for name, table in self.tables.items():
            (folder / "tables").mkdir(parents=True, exist_ok=True)
            write_table(table, folder / "tables" / f"{name}.csv")
            if len(table) <= 10 * MOST_ROWS_SHOWN:
                latex = _as_latex(
                    table.drop(columns=["simulated"] * self.simulated), self.simulated
                )
                (folder / "tables" / f"{name}.tex").write_text(latex, encoding="utf-8")
        images = {
            name: base64.b64encode(save_figure(figure, folder / "figures", name).read_bytes())
            for name, figure in track(self.figures.items(), "Drawing figures")
        }
        templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).parent),
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        html = templates.get_template("page.html.j2").render(page=self, images=images)
        (folder / "report.html").write_text(html, encoding="utf-8")
        return folder / "report.html"


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {str(name): [cell(value, str(name)) for value in table[name]] for name in table.columns}
    )


def _as_latex(table: pd.DataFrame, simulated: bool) -> str:
    style = _as_text(table).style.hide().format(escape="latex").format_index(escape="latex", axis=1)
    columns = "".join("r" if pd.api.types.is_numeric_dtype(kind) else "l" for kind in table.dtypes)
    notice = "% Simulated participants.\n" if simulated else ""
    packages = "% Needs \\usepackage{booktabs} and \\usepackage[T1]{fontenc}.\n"
    return notice + packages + style.to_latex(hrules=True, column_format=columns)
