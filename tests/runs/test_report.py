import pandas as pd
from helpers import write

import tonecast
from tonecast.runs.cells import latex

TICKERS = {"SIM-A": "贵州茅台", "SIM-D": "ENEL-ESPAÑA", "SIM-B": "<IMG SRC=X>$_$"}


def test_the_first_screen_has_the_answer_and_the_mark_of_simulation(open_page, default_command):
    page = open_page(default_command[1].path / "report.html")
    assert page.locator(".verdict").first.inner_text().startswith("Yes, for 3 of 4")
    assert "SIMULATED" in page.locator(".banner").inner_text()
    answer = page.locator(".answer").nth(1).bounding_box()
    assert answer["y"] + answer["height"] < 800
    assert page.evaluate("document.documentElement.scrollWidth") <= 1200
    assert [chart.bounding_box()["height"] > 200 for chart in page.locator("figure > svg").all()] == [True] * 5


def test_chinese_and_spanish_labels_are_drawn_and_markup_stays_text(open_page, tmp_path, sample):
    labels = {"positive": "正面", "negative": "pésimo", "neutral": "neutro"}
    tables = {role: rows.replace({"ticker": TICKERS, "label": labels}) for role, rows in vars(sample).items()}
    data = {role: write(tmp_path / f"{role}.csv", rows) for role, rows in tables.items()}
    run = tonecast.train(
        "bvanet", "data.label_names={pésimo:negative}", model="svm", data=data, run_dir=tmp_path / "run"
    )
    page = open_page(run.path / "report.html")
    assert page.locator(".banner, img").count() == 0
    assert {"正面", "pésimo", *TICKERS.values()} <= set(page.locator("td").all_text_contents())
    assert set(TICKERS.values()) <= set(page.locator("svg text").all_text_contents())

    # Glyphs that no font has are all drawn as the same box, so reversing them would change no pixel.
    for label in (page.locator("svg text", has_text="贵州茅台").first, page.locator("td", has_text="正面").first):
        drawn = label.screenshot()
        handle = label.element_handle()
        handle.evaluate("node => node.textContent = [...node.textContent].reverse().join('')")
        assert handle.screenshot() != drawn


def test_latex_is_escaped():
    assert r"AT\&T\_1 \textbackslash{}x & 0.5000 \\" in latex(pd.DataFrame({"entity": ["AT&T_1 \\x"], "p": [0.5]}))


def test_latex_sets_numbers_as_a_paper_does():
    table = pd.DataFrame({"gain": [-0.25, -2e-5, 0.5], "p_value": [3e-12, 2e-4, 0.5], "mse": [6e-5, 7e-5, None]})
    assert latex(table).splitlines()[4:7] == [
        r"$-$0.2500 & 3.0$\times 10^{-12}$ & 6.0$\times 10^{-5}$ \\",
        r"0.0000 & 2.0$\times 10^{-4}$ & 7.0$\times 10^{-5}$ \\",
        r"0.5000 & 0.5000 &  \\",
    ]
