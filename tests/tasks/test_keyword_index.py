import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import REAL_DATA, command, loaded_data, needs_real_data, write

import tonecast
from tonecast.datamodules.articles import PRESETS
from tonecast.errors import InputError
from tonecast.features.keywords import Keywords
from tonecast.readers import streams
from tonecast.samples import articles

HIT, MISS = "The economy is uncertain, says Congress.", "The economy is fine."


@pytest.fixture(scope="module")
def archive():
    rows, activity = articles.simulate()
    return rows, activity.rename_axis("month").reset_index()


def counts_of(path, *overrides):
    return loaded_data("epu", {"data.news": path}, *overrides)[0].inputs["counts"]


@pytest.mark.parametrize(
    "groups, matching, others",
    [
        (
            PRESETS["baker_bloom_davis"],
            [
                "ECONOMIC uncertainty at the White\n House",
                "(deficit)'s uncertain,economy",
                "federal-reserve economy uncertain",
            ],
            [
                "uneconomic uncertain deficit",
                "economy uncertain congressional",
                "economy uncertainty",
                "economyé uncertain deficit",
                None,
            ],
        ),
        (
            PRESETS["cerda_silva_valente"],
            [
                "ECONOMIA incierto",
                "¿Económico? ¡Incertidumbre!",
                unicodedata.normalize("NFD", "economía e incertidumbre"),
            ],
            ["macroeconomía incierto", "económicos incierto", "ñeconomía incierto"],
        ),
        (
            {"a": ["tariff*", "U.S."], "b": ["不确定", "GDP"]},
            ["Tariffs 不确定性", "u.s. 的GDP增长"],
            ["UxS. GDP", "antitariff GDP"],
        ),
    ],
)
def test_whole_words_whatever_the_case_or_accents(groups, matching, others):
    found = Keywords(groups)(pa.table({"text": matching + others}))
    assert found.tolist() == [True] * len(matching) + [False] * len(others)


def test_the_index_follows_the_formula(archive, tmp_path):
    rows = archive[0][(archive[0]["outlet"] != "Sim Post") | (archive[0]["date"] < "2020")]
    base = {"base_from": 2006, "base_to": "2010-06"}
    run = tonecast.train(
        "epu", data={"news": write(tmp_path / "a.csv", rows)}, tasks={"index": base}, run_dir=tmp_path / "run"
    )
    shares = (
        rows["text"].isin(articles.MATCHING).groupby([rows["date"].dt.to_period("M"), rows["outlet"]]).mean().unstack()
    )
    mean = (shares / shares["2006":"2010-06"].std()).mean(axis=1)
    assert run.table("index")["score"].tolist() == pytest.approx((100 * mean / mean["2006":"2010-06"].mean()).tolist())
    assert run.record["model"] is None
    assert run.predictions.empty
    with pytest.raises(InputError, match="has no model"):
        run.predict("text")


def test_the_command_finds_the_planted_effect(tmp_path, open_page):
    done = command("train.py", "experiment=epu", "run_dir=run", "logger=wandb", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    verdict = open_page(tmp_path / "run/report.html").locator("#answer .verdict").first.inner_text()
    assert verdict.startswith("Yes: uncertainty forecasts change for activity")
    forecasts = tonecast.load(tmp_path / "run").table("forecasts")
    assert (forecasts["random_walk"] == 0).all() and forecasts["actual"].ne(0).all()


def test_later_articles_change_no_earlier_forecast(archive, tmp_path):
    rows, activity = archive
    later = (rows["date"] >= "2018") & (rows["outlet"] == "Sim Post") & (rows["date"].dt.month < 7)
    forecasts = [
        tonecast.train(
            "epu",
            data={"news": write(tmp_path / "a.csv", own), "series": write(tmp_path / "b.csv", activity)},
            run_dir=tmp_path / name,
        )
        .table("forecasts")
        .set_index("date")["var"]
        for name, own in (("same", rows), ("changed", rows.assign(text=rows["text"].mask(later, HIT))))
    ]
    same = np.isclose(*forecasts, rtol=1e-9, atol=0)
    assert same.tolist() == (forecasts[0].index < "2018-02").tolist()


@pytest.mark.parametrize("form", ["csv", "csv.gz", "utf-16", "jsonl", "json", "parquet", "epoch", "xlsx"])
def test_pieces_give_the_same_counts_as_the_whole(tmp_path, monkeypatch, form):
    # Only the last rows say that the day comes first.
    times = pd.Series(
        [*pd.date_range("2020-01-01 23:30", periods=12, freq="MS").repeat(9), pd.Timestamp("2020-12-31 01:00")]
    )
    hits = np.arange(len(times)) % 4 == 0
    rows = pd.DataFrame({"Newspaper": ["Año", "año "] * 54 + ["Año"], "Published": times.dt.strftime("%d/%m/%Y %H:%M")})
    rows = rows.assign(title="Congress", body=np.where(hits, 'The "economy",\n\nis uncertain', MISS))
    path = tmp_path / f"a.{ {'utf-16': 'csv', 'epoch': 'parquet'}.get(form, form) }"
    {
        "utf-16": lambda: write(path, "An archive\n" + rows.to_csv(sep=";", index=False), "utf-16"),
        "jsonl": lambda: rows.to_json(path, orient="records", lines=True),
        "json": lambda: rows.to_json(path, orient="records", indent=1),
        "parquet": lambda: (
            rows.assign(Published=times.dt.tz_localize("America/Santiago")).set_index("Published").to_parquet(path)
        ),
        "epoch": lambda: rows.assign(Published=times.dt.as_unit("ms").astype("int64")).to_parquet(path),
        "xlsx": lambda: rows.assign(Published=times).to_excel(path),
    }.get(form, lambda: rows.to_csv(path, index=False))()
    monkeypatch.setattr(streams, "CHARACTERS_AT_ONCE", 300)
    monkeypatch.setattr(streams, "ROWS_AT_ONCE", 5)
    counts = counts_of(path)
    assert counts["articles"].tolist() == [9] * 11 + [10]
    assert counts["matches"].tolist() == pd.Series(hits).groupby(times.dt.month).sum().tolist()


def test_a_fault_in_a_later_piece_names_its_line(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "CHARACTERS_AT_ONCE", 200)
    with pytest.raises(InputError, match="line 42: 3 cells"):
        counts_of(write(tmp_path / "a.csv", "date,text\n" + f"2020-01-31,{MISS}\n" * 40 + "2020-01-31,a,b\n"))


def test_files_name_their_outlet_but_a_year_is_none(tmp_path):
    for name in ("nyt_2019.csv", "raw/nyt_March_2020.csv", "paper=WSJ/part-0.csv", "Canal 13.csv"):
        write(tmp_path / name, {"date": ["2020-01-31", None, "2020-01-31"], "text": [HIT, HIT, None]})
    data, ledger = loaded_data("epu", {"data.news": tmp_path})
    assert data.inputs["counts"].set_index("outlet")["articles"].to_dict() == {"nyt": 2, "WSJ": 1, "Canal 13": 1}
    assert ledger.dropped["news"] == {"no text": 4, "no date": 4}


def test_own_terms_and_terms_that_find_nothing(tmp_path):
    path = write(tmp_path / "a.csv", {"date": "2020-01-31", "text": ["A trade war looms", "Tariffs loom", "Año"]})
    assert counts_of(path, "data.terms={trade:[tariff*,trade war],when:loom*}")["matches"].item() == 2
    assert counts_of(path, "data.terms={a:[año]}")["matches"].item() == 1
    with pytest.raises(InputError, match="No article has a term"):
        counts_of(path)


@needs_real_data
def test_the_published_workbook_serves_as_a_series(archive, tmp_path):
    news, series = write(tmp_path / "a.csv", archive[0][:500]), REAL_DATA / "letters/US_Policy_Uncertainty_Data.xlsx"
    table = loaded_data("epu", {"data.news": news, "data.series": series})[0].inputs["series"]
    assert [str(table.index[0]), str(table.index[-1])] == ["1985-01", "2020-02"]
    assert table.notna().all().all()


def test_a_body_is_searched_whatever_its_name(tmp_path):
    assert (
        counts_of(write(tmp_path / "a.csv", {"date": ["2020-01-31"], "title": MISS, "maintext": f"{HIT} " * 5}))[
            "matches"
        ].item()
        == 1
    )


def test_a_stray_quotation_mark_and_a_late_accent(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "CHARACTERS_AT_ONCE", 500)
    text = (
        'date,text\n2020-01-31,A 12" disk\n'
        + f'2020-01-31,"So.\n\n{HIT}"\n' * 60
        + "2020-01-31,El año pasado subió más\n"
    )
    assert counts_of(write(tmp_path / "a.csv", text, "cp1252"))[["articles", "matches"]].values.tolist() == [[62, 60]]


def test_unreadable_dates_are_weighed_by_their_rows(tmp_path):
    dates = [*pd.date_range("2020-01-01", periods=100).astype("str"), *["unknown"] * 50]
    with pytest.raises(InputError, match="50 such cells"):
        counts_of(write(tmp_path / "a.csv", {"date": dates, "text": HIT}))


def test_a_stub_of_a_month_is_no_peak(archive, tmp_path):
    rows = pd.concat([archive[0][:2400], archive[0][2400:2401].assign(text=HIT)])
    run = tonecast.train("epu", data={"news": write(tmp_path / "a.csv", rows)}, run_dir=tmp_path / "run")
    assert len(run.table("index")) == 20


def test_a_grid_needs_no_objective(tmp_path):
    done = command("train.py", "-m", "experiment=epu", "data.frequency=month,quarter", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert len(list(tmp_path.rglob("report.html"))) == 2
