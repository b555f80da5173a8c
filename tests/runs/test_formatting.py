"""The text that is written to .tex files, SVG figures and the HTML report."""

import unicodedata
from xml.etree import ElementTree

import pandas as pd
from matplotlib.figure import Figure

from tonecast.contracts import Chart, Findings, Table
from tonecast.runs.folder import write_findings, write_table
from tonecast.runs.report import write_report

TABULAR = "\\begin{tabular}{l}\n\\toprule\nentity \\\\\n\\midrule\nA \\\\\n\\bottomrule\n\\end{tabular}"


def write_tex(directory, notes):
    write_table(Table("verdict", "", pd.DataFrame({"entity": ["A"]}), notes=notes), directory)
    return (directory / "verdict.tex").read_text()


def test_table_without_notes_is_a_plain_tabular(tmp_path):
    assert write_tex(tmp_path, ()) == TABULAR + "\n"


def test_notes_are_escaped_paragraphs_below_the_tabular(tmp_path):
    source = write_tex(tmp_path, ("5% of AT&T's\n\nrows_{1}", "Second."))
    footer = source.split(TABULAR)[1]
    assert r"5\% of AT\&T's  rows\_\{1\}\par" in footer
    assert r"Second.\par" in footer
    # A blank line is a \par token, which is an error in the argument of \resizebox.
    assert "\n\n" not in source


def test_control_characters_reach_no_tex_svg_or_html_file(tmp_path):
    label = "A\x00\x01\x08\x0b\x0c\r\x1b\x7f\x85\x9fB"
    figure = Figure()
    figure.subplots().set_title(label)
    evidence = [Table("t", label, pd.DataFrame({label: [label]}), notes=(label,)), Chart("c", label, figure)]
    findings = [Findings(label, answer=[label], warnings=[label], evidence=evidence)]
    record = {"notes": [label]} | {
        key: {} for key in ("experiment", "skipped", "dropped", "seed", "from_run", "versions")
    }
    write_findings(tmp_path, findings)
    write_report(tmp_path, findings, record, None)
    for name in ("tables/t.tex", "figures/c.svg", "report.html"):
        text = (tmp_path / name).read_bytes().decode()
        assert {character for character in text if unicodedata.category(character) == "Cc"} == {"\n"}, name
    assert ["A", "B"] in [text.split() for text in ElementTree.parse(tmp_path / "figures/c.svg").getroot().itertext()]
