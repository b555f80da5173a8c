"""Findings for people: the report page, and the few lines that end a run on screen."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from rich import box
from rich.table import Column, Table

from ..atomic import replacing
from ..console import console
from ..contracts import Findings
from .cells import numeric, replace_control_characters, written
from .folder import REPORT

MOST_ROWS_ON_SCREEN = 12
SAMPLE_WARNING = (
    "SIMULATED DATA: this run used the built-in sample, which has an effect planted in it. "
    "It shows how Tonecast works and is evidence of nothing."
)
REUSED_SAMPLE_WARNING = (
    "SIMULATED MODEL: the reused model learnt from the built-in sample, so these results mean nothing."
)


def banner_of(simulated_data: bool, simulated_model: bool) -> str | None:
    return SAMPLE_WARNING if simulated_data else REUSED_SAMPLE_WARNING if simulated_model else None


def write_report(path: Path, findings: Sequence[Findings], record: Mapping[str, Any], banner: str | None) -> None:
    def svg(name: str) -> str:
        text = (path / "figures" / f"{name}.svg").read_text(encoding="utf-8")
        return text[text.index("<svg") :]

    # Each task builds on those before it, so the last one holds the experiment's answer.
    ordered = sorted(findings, key=lambda each: each.leads)[::-1]
    write_page(path / REPORT, "report.html.j2", findings=ordered, record=record, banner=banner, svg=svg)


def write_page(path: Path, template: str, **values: Any) -> None:
    environment = Environment(
        loader=PackageLoader("tonecast.runs", "pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"written": written, "numeric": numeric}
    page = replace_control_characters(environment.get_template(template).render(values))
    with replacing(path) as partial:
        partial.write_text(page, encoding="utf-8")


def print_summary(findings: Sequence[Findings], banner: str | None) -> None:
    for each in findings:
        if each.answer:
            console.print(f"\n{each.title}", style="bold")
            console.print(" ".join(each.answer))
        if each.summary is not None:
            columns = zip(each.summary, numeric(each.summary), strict=True)
            table = Table(
                *(Column(name, justify="right" if right else "left", overflow="fold") for name, right in columns),
                box=box.SIMPLE_HEAD,
                collapse_padding=True,
            )
            for row in written(each.summary.head(MOST_ROWS_ON_SCREEN)):
                table.add_row(*row)
            if len(each.summary) > MOST_ROWS_ON_SCREEN:
                table.caption = f"{MOST_ROWS_ON_SCREEN} of {len(each.summary)} rows; the report has the rest"
            console.print(table)
        for warning in each.warnings:
            console.print(warning, style="yellow")
    if banner:
        console.print(banner, style="bold")
