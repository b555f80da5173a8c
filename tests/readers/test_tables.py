import gzip

import pandas as pd
import pytest
from helpers import write

from tonecast import InputError
from tonecast.ledger import Ledger
from tonecast.readers.columns import Columns
from tonecast.readers.paths import find_files
from tonecast.readers.tables import Source, read_table, read_tables
from tonecast.readers.values import as_number, shared_decimal_mark

ROWS = pd.DataFrame({"ticker": ["000001", "NA"], "text": ['Profit up, "sharply"; señal', "Two\nlines"]})
CSV = ROWS.to_csv(index=False)


def cells(path, **named):
    return read_table(path, Columns(named)).to_dict("list")


@pytest.mark.parametrize(
    "name, save",
    [
        ("a.csv", lambda path: ROWS.to_csv(path, index=False)),
        ("a.csv", lambda path: ROWS.to_csv(path, index=False, sep=";", encoding="cp1252")),
        ("a.csv", lambda path: ROWS.to_csv(path, index=False, sep="\t", lineterminator="\r\n")),
        ("a.CSV", lambda path: ROWS.to_csv(path, index=False, encoding="utf-8-sig")),
        ("a.txt", lambda path: ROWS.to_csv(path, index=False, sep="\t", encoding="utf-16")),
        ("a.csv", lambda path: write(path, f"News of the day,\n\n{CSV},\n\n")),
        ("a.csv.gz", lambda path: path.write_bytes(gzip.compress(CSV.encode()))),
        ("a.csv.zip", lambda path: ROWS.to_csv(path, index=False)),
        ("a.xlsx", lambda path: ROWS.to_excel(path, index=False, startrow=2, startcol=1)),
        ("a.jsonl", lambda path: ROWS.to_json(path, orient="records", lines=True)),
        ("a.json", lambda path: ROWS.to_json(path, orient="records")),
        ("a.json", lambda path: ROWS.to_json(path)),
        ("a.parquet", lambda path: ROWS.set_index("ticker").to_parquet(path)),
    ],
)
def test_every_format_gives_the_same_cells(tmp_path, name, save):
    save(tmp_path / name)
    assert cells(tmp_path / name) == ROWS.to_dict("list")


def test_gbk(tmp_path):
    path = write(tmp_path / "a.csv", "标题,标签\n公司利润大幅增长,正面\n股东计划减持股份,负面\n", "gbk")
    assert cells(path) == {"标题": ["公司利润大幅增长", "股东计划减持股份"], "标签": ["正面", "负面"]}


def test_an_accent_far_down_a_file_is_still_read(tmp_path):
    path = write(tmp_path / "a.csv", "text\n" + "Sales rose again in the quarter\n" * 20000 + "Nestlé gains\n")
    assert cells(path)["text"][-1] == "Nestlé gains"


def test_unquoted_files_keep_their_commas_and_quotation_marks(tmp_path):
    texts = ['"Buy" it, says a broker', '"Sell, says another', "Last"]
    assert cells(write(tmp_path / "a.csv", "\n".join(["text", *texts]))) == {"text": texts}
    assert cells(write(tmp_path / "a.tsv", "text\tlabel\n" + "".join(f"{t}\t1\n" for t in texts)))["text"] == texts
    assert cells(write(tmp_path / "a.txt", "\n".join(texts))) == {"text": texts}


def test_an_empty_cell_in_a_lone_column_keeps_its_row(tmp_path):
    table = read_table(write(tmp_path / "a.csv", 'text\nfirst\n""\n\nlast\n""\n'), Columns())
    assert table["text"].fillna("").tolist() == ["first", "", "last"]


def test_a_line_that_looks_like_a_header_loses_no_text(tmp_path):
    texts = ["Profit up", "Summary", "News, price, outlook: what matters", "Chief quits"]
    assert cells(write(tmp_path / "a.txt", "\n".join(texts))) == {"text": texts}
    quoted = ['"Buy now', "Plain", 'A screen of 11"']
    assert cells(write(tmp_path / "a.tsv", "label\ttext\n" + "".join(f"1\t{t}\n" for t in quoted)))["text"] == quoted


def test_lines_above_the_header_are_counted(tmp_path):
    ledger = Ledger()
    read_tables(str(write(tmp_path / "a.csv", f"Exported today\n,\n{CSV}")), "data.news", Columns(), ledger)
    assert ledger.dropped == {"news": {"above the header": 1}}


def test_a_second_sheet_is_not_passed_over(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        ROWS.assign(summary="s").to_excel(book, sheet_name="2020")
        ROWS.to_excel(book, sheet_name="2021")
    with pytest.raises(InputError, match="sheets 2020, 2021"):
        cells(tmp_path / "a.xlsx")


def test_sentences_with_an_at_sign_label(tmp_path):
    path = write(tmp_path / "a.txt", "Write to a@b , please .@neutral\nSales rose .@positive\n")
    assert cells(path) == {"text": ["Write to a@b , please .", "Sales rose ."], "label": ["neutral", "positive"]}


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("a.csv", "text,label\nfine,1\nUp, then down,0\n", "line 3: 3 cells under a header of 2"),
        ("a.csv", 'text,label\n"never closed,1\nnext,0\n', "line 2: a quotation mark"),
        ("a.jsonl", '{"text": "a"}\n{"text": \n', "line 2"),
        ("a.xlsx", "not a workbook", "cannot be read"),
        ("a.parquet", "not parquet", "cannot be read"),
        ("a.csv", "", "has no rows"),
        ("a.csv", "text,label\n", "has no rows"),
    ],
)
def test_damaged_files_are_named(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read_tables(str(write(tmp_path / name, content)), "data.news", Columns(), Ledger())


def test_a_path_is_a_file_a_folder_or_a_glob(tmp_path):
    folder = tmp_path / "news [2020]"
    first, second = write(folder / "a.csv", CSV), write(folder / "more" / "b.csv", CSV)
    for name in ("~$a.xlsx", ".hidden.csv", "README.txt", "logo.png"):
        write(folder / name, "x")
    assert list(find_files(str(folder), "data.news").values()) == [first, second]
    assert find_files([f"{tmp_path}/*/a.csv", str(first)], "data.news") == {"a.csv": first}
    with pytest.raises(InputError, match=r"data\.news: there is no file .* Did you mean a\.csv"):
        find_files(str(folder / "aa.csv"), "data.news")


def test_columns_by_name_and_by_choice():
    table = pd.DataFrame({"Body": ["b"], " HEADLINE": ["h"], "Text": [None], "Close (USD)": [1]})
    assert Columns().find(table, "text", "a") == " HEADLINE"
    assert Columns().find(table, "close", "a") == "Close (USD)"
    assert Columns({"text": "body"}).find(table, "text", "a") == "Body"
    with pytest.raises(InputError, match=r"no label column.*data\.columns\.label=NAME"):
        Columns().require(table, "label", "a")
    with pytest.raises(InputError, match="could each be the text"):
        Columns().find(pd.DataFrame({"text": ["a"], "Text": ["b"]}), "text", "a")


@pytest.mark.parametrize(
    "written",
    [["1234.5", "12"], ["1,234.50", "12"], ["1.234,50", "12,00"], ["$1,234.5", "$12"], ["1 234,5 €", "12 €"]],
)
def test_numbers(written):
    assert as_number(pd.Series(written), "a", None).tolist() == [1234.5, 12]


@pytest.mark.parametrize("unsure, decimal", [("1,234", "."), ("1.234", ",")])
def test_an_unsure_mark_is_asked_about(unsure, decimal):
    with pytest.raises(InputError, match=r"data\.decimal"):
        as_number(pd.Series([unsure, "998"]), "a", None)
    assert as_number(pd.Series([unsure, "998"]), "a", decimal).tolist() == [1234, 998]


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
@pytest.mark.parametrize(
    "below",
    [
        [["Source: an agency"]],
        [[], ["Prices are in dollars"], ["Revised in May"]],
        [["Total", "3"]],
        [[], ["Notes: a", "b"]],
    ],
)
def test_notes_and_totals_under_a_table_are_counted_and_not_read(tmp_path, below, ending):
    rows, path, ledger = (
        [["date", "close"], ["2020-01-02", "1"], ["2020-01-03", "2"], *below],
        tmp_path / f"a.{ending}",
        Ledger(),
    )
    if ending == "csv":
        write(path, "\n".join(map(",".join, rows)))
    else:
        pd.DataFrame([[*row, "", ""][:2] for row in rows]).to_excel(path, header=False, index=False)
    (source,) = read_tables(str(path), "data.prices", Columns(), ledger)
    assert source.rows["close"].tolist() == ["1", "2"]
    assert sum(ledger.dropped["prices"].values()) == len(list(filter(None, below)))


@pytest.mark.parametrize(
    "content",
    ["text,label\na,1\nb,0\nSource: Arvane to be sold,1", "text,label\na,1\nb,0\nNo label yet,", "text\na\nb\nNote: up",
     "text,label\n\na,1\n\nb,0\n\nNo label yet,", "ticker,close\nA,1\nB,2\nTotal,3",
     "text,ticker\na,\nb,\nSources: up,",
     "text,ticker\na,A\nb,B\n\nSources: up,C", "text,label\na,1\nb,0\n\nc,", "date,close,\n1,1\n2,2\n\n3,3",
     "ticker,close,volume\nTOTAL,1,1\nTOTAL,2,2\nTOTAL,3,"],
)  # fmt: skip
def test_a_last_row_that_only_looks_like_a_note_stays(tmp_path, content):
    assert len(read_table(write(tmp_path / "a.csv", content), Columns())) == 3


def test_signs_and_per_cents():
    assert as_number(pd.Series(["1.5-", "(2)", "–3", "5%", "0.05"]), "a", None).tolist() == [-1.5, -2, -3, 0.05, 0.05]


def test_a_mark_far_down_a_column_is_not_misread():
    table = pd.DataFrame({"close": ["12"] * 2100 + ["12,5"]}, dtype="str")
    assert as_number(table["close"], "a", shared_decimal_mark(table, "a")).iloc[-1] == 12.5
    assert as_number(pd.Series(["12.5", "12,5"]), "a", ".").isna().tolist() == [False, True]


def test_an_index_gives_the_columns_that_the_table_lacks_and_no_others():
    table = pd.DataFrame({"gvkey": [7], "fyear": [2020], "assets": [1.5]})
    for index in ("gvkey", ["gvkey", "fyear"], ["gvkey", table["fyear"]], table["gvkey"], ["gvkey", pd.Index([9])]):
        assert Source.of("a", table.set_index(index)).rows.equals(table)
