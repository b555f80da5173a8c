import shutil
import tarfile

import numpy as np
import pandas as pd
import pytest
from helpers import write, write_call

from tonecast import InputError
from tonecast.ledger import Ledger
from tonecast.readers.call_folders import CallFiles, clip_speaker
from tonecast.readers.calls import find_calls
from tonecast.readers.conventions import conventions_for
from tonecast.readers.maec import MEASURES, read_measures
from tonecast.readers.transcripts import parse_transcript, read_lines


def found(path, ledger=None):
    conventions = conventions_for({}, "XNYS", None, None, None)
    return find_calls(str(path), "data.calls", conventions, ledger or Ledger()).set_index("id")


@pytest.mark.parametrize("form", ["folder", "zip", "gztar", "xztar"])
def test_maecs_layout_as_a_folder_or_an_archive(tmp_path, form):
    for name in ("20200128_AAPL", "20200129_BRK.B", "20200130_NA"):
        write_call(tmp_path / "set/MAEC" / name, [f"This is {name}."], np.ones((1, 29)))
    write(tmp_path / "set/README.txt", "About this set")
    write(tmp_path / "set/__MACOSX/MAEC/20200128_AAPL/._text.txt", "\0")
    calls = found(tmp_path / "set" if form == "folder" else shutil.make_archive(tmp_path / "a", form, tmp_path / "set"))
    assert calls["entity"].tolist() == ["AAPL", "BRK.B", "NA"]
    assert [read_lines(files.transcript) for files in calls["files"]] == [[f"This is {name}."] for name in calls.index]
    assert all(files.measures for files in calls["files"])


def test_an_archive_cannot_write_outside_its_folder(tmp_path):
    with tarfile.open(tmp_path / "calls.tar", "w") as archive:
        archive.add(write(tmp_path / "a.txt", "Hello."), "../../escaped.txt")
    with pytest.raises(InputError, match="cannot be unpacked"):
        found(tmp_path / "calls.tar")


def test_clips_are_ordered_by_number_whoever_speaks(tmp_path):
    names = ["Zoe Park_1_1", "Zoe Park_1_2", "Zoe Park_1_10", "Al Roy_2_1", "Zoe Park_10_1"]
    write(tmp_path / "ACME_20170209/Text.txt", "Hello")
    for name in names:
        write(tmp_path / f"ACME_20170209/Audio/{name}.mp3", "")
    (files,) = found(tmp_path)["files"]
    assert [clip.stem for clip in files.audio] == names
    assert clip_speaker(files.audio[3]) == "Al Roy"


def test_recordings_go_with_the_transcripts_of_their_name(tmp_path):
    for name in ("A_2020-01-28.txt", "A_2020-01-28.mp3", "B_2020-01-28.txt", "20200129 C.txt", "20200129 C.FLAC"):
        write(tmp_path / name, "Hello")
    audio = {name: [clip.name for clip in files.audio] for name, files in found(tmp_path)["files"].items()}
    assert audio == {"20200128_A": ["A_2020-01-28.mp3"], "20200128_B": [], "20200129_C": ["20200129 C.FLAC"]}
    assert found(tmp_path / "A_2020-01-28.mp3")["files"].item().transcript.name == "A_2020-01-28.txt"
    assert found(tmp_path / "B_2020-01-28.txt")["files"].item().audio == ()


@pytest.mark.parametrize(
    "names",
    [
        ["transcripts/AAPL_20200128.txt", "audio/aapl_2020-01-28_call.mp3"],
        ["20200128_AAPL/20200128_AAPL_transcript.txt", "20200128_AAPL/20200128_AAPL.pdf", "20200128_AAPL/call.mp3"],
        ["AAPL/Q1_2020-01-28.txt", "AAPL/Q1_2020-01-28.mp3"],
        ["AAPL/2020-01-28/transcript.txt", "AAPL/2020-01-28/q1.mp3"],
        ["export_20240101/AAPL_Q1_20200128.txt", "export_20240101/AAPL_Q1_20200128.mp3"],
    ],
)
def test_layouts_that_people_make(tmp_path, names):
    paths = [write(tmp_path / name, "Hello") for name in names]
    assert found(tmp_path)["files"].to_dict() == {"20200128_AAPL": CallFiles(paths[0], (paths[-1],))}


@pytest.mark.parametrize(
    "audio, used, named",
    [
        (["call.m4a"], 0, "call.m4a"),
        (["Al_1_1.mp3", "Al_1_2.mp3", "Zoe_1_1.mp3"], 0, "Zoe_1_1.mp3"),
        (["Audio/1.mp3", "Audio/2.mp3", "full.mp3"], 2, "full.mp3"),
    ],
)
def test_audio_that_is_not_used_is_named(tmp_path, audio, used, named):
    for name in ["text.txt", *audio]:
        write(tmp_path / "20200128_A" / name, "Hello")
    assert len(found(tmp_path, ledger := Ledger())["files"].item().audio) == used
    assert named in " ".join(ledger.notes)


def test_a_calendars_codes_for_the_hour(tmp_path):
    text = write_call(tmp_path / "a", ["Hello."], np.ones((1, 29))) / "text.txt"
    table = {"ticker": ["A", "B", "C"], "date": "2020-01-28", "time": ["BMO", "After Close", ""], "transcript": text}
    calls = found(write(tmp_path / "calls.csv", table))
    assert calls["time"].dt.tz_convert("America/New_York").dt.strftime("%H:%M").tolist() == ["06:00", "23:00", "23:59"]
    assert calls["files"].iloc[0].measures == text.with_name("features.csv")


def test_a_table_names_calls_whose_files_do_not(tmp_path):
    for name in ("files/q1.txt", "files/q1.wav", "Acme Inc/Text.txt", "Acme Inc/Audio/1.mp3", "Acme Inc/Audio/2.mp3"):
        write(tmp_path / name, "Hello")
    text = "Ticker;Date;Time;Transcript;Audio\n0042;28/01/2020;08:00;files\\q1.txt;files/q1.wav\n"
    text += "ACME;29/01/2020;;Acme Inc;\n"
    calls = found(write(tmp_path / "calls.csv", text), ledger := Ledger())
    assert calls["time"].dt.strftime("%d %H:%M").to_dict() == {"20200128_0042": "28 13:00", "20200129_ACME": "30 04:59"}
    assert [len(files.audio) for files in calls["files"]] == [1, 2]
    assert len(ledger.checksums) == 6
    with pytest.raises(InputError, match=r"row 2: there is no audio at .*q2\.wav"):
        found(write(tmp_path / "calls.csv", text.replace("q1.wav", "q2.wav")))
    with pytest.raises(InputError, match="gives no ticker and date"):
        found(tmp_path / "files")


def test_two_calls_of_a_firm_on_one_day_are_refused(tmp_path):
    for folder in ("a/20200128_X", "b/20200128_X"):
        write_call(tmp_path / folder, ["Hello."])
    with pytest.raises(InputError, match="X has 2 transcripts for one call"):
        found(tmp_path)


@pytest.mark.parametrize(
    "separator, mark, encoding", [(",", ".", "utf-8"), (";", ",", "utf-8-sig"), ("\t", ".", "utf-16")]
)
def test_maecs_quirks(tmp_path, separator, mark, encoding):
    rows = [
        ["115.5 ", "--undefined--", "--undefined-- ", "-undefined-", "40.5", "70.5", "10.5", *["8.5E-3 "] * 22],
        ["115.5", "1", "1", "1", "-90", "70.5", "-300", *["1"] * 22],
    ]
    text = "\r\n".join(separator.join(row).replace(".", mark) for row in [MEASURES, rows[0], [], rows[1]])
    first, empty, silent = read_measures(write(tmp_path / "features.csv", text + "\r\n\r\n", encoding))
    assert np.allclose(first[:8], [115.5, np.nan, np.nan, np.nan, 40.5, 10.5, 70.5, 0.0085], equal_nan=True)
    assert np.isnan(empty).all()
    assert np.allclose(silent[4:7], [np.nan, np.nan, 70.5], equal_nan=True)
    with pytest.raises(InputError, match=r"lacks .* Audio Length"):
        read_measures(write(tmp_path / "other.csv", pd.DataFrame(1, [0], MEASURES[:-1])))


SAID = [
    ("Good morning and welcome to the call.", "Operator", "prepared remarks"),
    (
        "Sales in the U.S. rose 3.5% to $1.2 billion, as Mr. Roy said they would in the spring of last year.",
        "Zoe Park",
        "prepared remarks",
    ),
    ("Thank you.", "Zoe Park", "prepared remarks"),
    ("What about margins?", "Al Roy", "Q&A"),
]
FORMS = {
    "names above": "Call participants\nZoe Park -- Chief Executive Officer\nAl Roy -- Acme Bank -- Analyst\n\n"
    "Prepared Remarks:\nOperator\n{0}\n\nZoe Park -- Chief Executive Officer\n{1} {2}\n\nQuestions & Answers:\n"
    "Al Roy -- Acme Bank -- Analyst\n{3}",
    "names before": "Operator: {0}\nZoe Park (CEO): {1} {2}\nQuestion-and-Answer Session\nAl Roy: {3}",
    "role below": "Operator    [1]\n-----\n{0}\nZoe Park\nChief Executive Officer, Acme Inc.\n{1} {2}\n"
    "QUESTION AND ANSWER SECTION\nQ - Al Roy -- Roy & Co.\n{3}",
    "wrapped": "Operator: {0}\n\nZoe Park: Sales in the U.S. rose 3.5% to $1.2 billion, as Mr.\nRoy said they would in "
    "the spring of last\nyear. {2}\n\nQ&A\n\nAl Roy: {3}",
}


@pytest.mark.parametrize("form", FORMS)
def test_a_transcript_gives_sentences_speakers_and_sections(form):
    call = parse_transcript(FORMS[form].format(*(text for text, _, _ in SAID)).splitlines(), "en")
    assert list(zip(call.sentences, call.speakers, call.sections, strict=True)) == SAID


def test_lines_with_no_full_stops_stay_apart():
    lines = ["Good morning everyone", "Yes", "Thank You", "2016 was a hard year", "In short: we grew", "EPS: 1.20",
             "In Europe, Germany was weak for one reason: demand fell.", "Safe Harbor Statement: Results may differ.",
             "North America - Sales fell 30% as we lost our largest customer"]  # fmt: skip
    call = parse_transcript(lines, "en")
    assert (list(call.sentences), set(call.speakers)) == (lines, {""})


def test_one_word_is_a_speaker_where_it_comes_back():
    call = parse_transcript(["Tim: Hello.", "Speaker 2: Hi.", "Tim: Let us begin."], "en")
    assert call.speakers == ("Tim", "Speaker 2", "Tim")
