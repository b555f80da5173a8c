"""Praat on tones of known values, and the real aligner on speech whose true starts are known."""

import multiprocessing
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import soundfile
import torch
from helpers import REAL_DATA, needs_real_data, write

import tonecast
from tonecast.datamodules.call_contents import ENGLISH_ALIGNER, Contents
from tonecast.features import alignment, voice
from tonecast.features.audio import RATE, decode
from tonecast.features.prosody import praat_measures
from tonecast.ledger import Ledger
from tonecast.readers.call_folders import CallFiles
from tonecast.readers.maec import MEASURES


def measured(wave):
    return pd.Series(praat_measures(wave), MEASURES)


def tone(hertz, amplitude, seconds=2, rate=RATE):
    return amplitude * np.sin(2 * np.pi * hertz * np.arange(seconds * rate) / rate)


@pytest.mark.parametrize("suffix, rate, channels", [("wav", 8000, 1), ("flac", 44100, 2), ("mp3", 48000, 2)])
@pytest.mark.parametrize("hertz, amplitude", [(110, 0.5), (240, 0.05)])
def test_pitch_and_intensity_of_a_tone(tmp_path, suffix, rate, channels, hertz, amplitude):
    soundfile.write(
        path := tmp_path / f"tone.{suffix}", np.tile(tone(hertz, amplitude, 2, rate), (channels, 1)).T, rate
    )
    found = measured(decode([path]))
    assert found["Mean pitch"] == pytest.approx(hertz, abs=0.2)
    # Praat takes samples as pascals, against 20 micropascals.
    assert found["Mean intensity"] == pytest.approx(20 * np.log10(amplitude / np.sqrt(2) / 2e-5), abs=0.5)
    assert found["Audio Length"] == pytest.approx(2, abs=0.05)
    assert found["Jitter local"] < 0.2
    assert found.notna().all()


@pytest.mark.parametrize("wobble", [0.005, 0.015])
def test_jitter_of_pulses_with_known_periods(wobble):
    periods = np.random.default_rng(0).normal(1, wobble, 300) / 125
    since = np.arange(int(periods.sum() * RATE))[:, None] / RATE - periods.cumsum()
    wave = 0.3 * (np.exp(-((since / 8e-4) ** 2)) * np.cos(2 * np.pi * 500 * since)).sum(1)
    found, true = measured(wave), np.abs(np.diff(periods)).mean()
    assert found["Jitter local absolute"] == pytest.approx(true, rel=0.05)
    assert found["Jitter local"] == pytest.approx(100 * true / periods.mean(), rel=0.05)


@pytest.mark.parametrize(
    "wave", [np.zeros(RATE), np.zeros(0), tone(200, 0.1)[:100], np.random.default_rng(0).normal(0, 0.1, RATE)]
)
def test_what_has_no_voice_has_no_pitch(wave):
    found = measured(wave)
    assert found[["Mean pitch", "Jitter local", "Shimmer local"]].isna().all()
    assert found["Audio Length"] == pytest.approx(len(wave) / RATE)


def test_clips_are_measured_once_and_a_broken_one_is_missing(tmp_path, monkeypatch):
    soundfile.write(tmp_path / "1.wav", tone(123, 0.1), RATE)
    clips = [tmp_path / "1.wav", write(tmp_path / "2.mp3", "not sound")]
    (first,) = voice.clip_measures([clips])
    assert first[0, 0] == pytest.approx(123, abs=0.2)
    assert np.isnan(first[1]).all()
    monkeypatch.setattr(voice, "praat_measures", None)
    moved = [shutil.copy(clip, tmp_path / f"moved{clip.name}") for clip in clips]
    assert np.array_equal(voice.clip_measures([moved])[0], first, equal_nan=True)


def test_many_clips_keep_their_order_and_leave_no_worker_behind(tmp_path):
    pitches = np.arange(100, 100 + 2 * voice.WORTH_A_PROCESS + 5)
    for hertz in pitches:
        soundfile.write(tmp_path / f"{hertz}.wav", tone(hertz, 0.1, 1), RATE)
    clips = [tmp_path / f"{hertz}.wav" for hertz in pitches]
    before = set(multiprocessing.active_children())
    assert np.allclose(np.vstack(voice.clip_measures([clips[:7], clips[7:]]))[:, 0], pitches, atol=0.2)
    assert set(multiprocessing.active_children()) <= before


SENTENCES = [
    "Good morning, and thank you all for joining us today.",
    "2016 was a difficult year for the whole company.",
    "Revenue grew 12% in the second half, and we opened many new stores in the north of the country.",
    "We expect better margins.",
    "Our customers tell us that they like the new products very much, and they keep coming back for more.",
    "Let me now turn to the balance sheet.",
    "We paid down some of our debt and bought back shares.",
    "That is all from me.",
]
NOT_TRANSCRIBED = "Your next question comes from the line of an analyst, please go ahead."


@pytest.fixture(scope="module")
def spoken(tmp_path_factory):
    if not shutil.which("espeak-ng"):
        pytest.skip("eSpeak NG is not installed")
    folder = tmp_path_factory.mktemp("speech")
    for place, text in enumerate([*SENTENCES, NOT_TRANSCRIBED]):
        subprocess.run(["espeak-ng", "-v", "en-us", "-s", "160", "-w", folder / f"{place}.wav", text], check=True)
    return [folder / f"{place}.wav" for place in range(len(SENTENCES) + 1)]


def test_sentences_are_found_piece_by_piece_around_speech_that_is_not_transcribed(spoken, monkeypatch):
    waves = [decode([clip]) for clip in [*spoken[:5], spoken[-1], *spoken[5:-1]]]
    starts = np.delete(np.cumsum([0, *map(len, waves)])[:-1], 5) / RATE
    pieces, whole = [], alignment.forced_align
    monkeypatch.setattr(alignment, "SHORTEST_PIECE", 250)
    monkeypatch.setattr(
        alignment, "forced_align", lambda *own, **named: pieces.append(own[0].size(1)) or whole(*own, **named)
    )
    spans = alignment.Aligner(ENGLISH_ALIGNER, "en", torch.device("cpu"))(np.concatenate(waves), SENTENCES)
    assert np.abs(spans[:, 0] - starts).max() < 0.3
    assert spans[4, 1] < starts[5] - 3
    assert max(pieces) < sum(pieces) / 2


def read(tmp_path, lines, audio):
    files, ledger = CallFiles(write(tmp_path / "call.txt", "\n".join(lines)), tuple(audio)), Ledger()
    calls, aligned = Contents("en", None, "cpu", ledger).read({"CALL": files})
    return calls["CALL"], aligned, " ".join(ledger.notes)


def test_a_sentence_that_was_not_said_is_flagged_and_has_no_measures(tmp_path, spoken):
    soundfile.write(tmp_path / "call.flac", decode(spoken[:4]), RATE)
    lines = [f"Zoe Park: {SENTENCES[0]} Dividends will double next quarter, I promise. {' '.join(SENTENCES[2:4])}"]
    call, aligned, _ = read(tmp_path, lines, [tmp_path / "call.flac"])
    assert aligned["found"].tolist() == [True, False, True, True]
    assert np.isnan(call.measures[:, 0]).tolist() == [False, True, False, False]
    assert set(call.speakers) == {"Zoe Park"}


def test_clips_are_paired_only_where_count_and_lengths_agree(tmp_path, spoken):
    paired, _, notes = read(tmp_path, SENTENCES, spoken[:-1])
    assert notes == ""
    aligned, _, notes = read(tmp_path, SENTENCES[1:4], spoken[:4])
    assert "aligned anew: CALL" in notes
    assert np.allclose(aligned.measures[:, -1], paired.measures[1:4, -1], atol=0.6)
    other, _, notes = read(tmp_path, ["No.", "Zebras graze quietly upon wide yellow plains."] * 4, spoken[:-1])
    assert other.measures is None
    assert "Audio was set aside" in notes


def test_a_recording_goes_through_a_run_and_through_predict(tmp_path, spoken, call_files, quick_mdrm):
    new = tmp_path / "new"
    write(new / "SIM01_20220601.txt", " ".join([SENTENCES[0], "Dividends will double next quarter.", *SENTENCES[2:4]]))
    soundfile.write(new / "SIM01_20220601.mp3", decode(spoken[:4]), RATE)
    write(new / "SIM02_20220601.txt", SENTENCES[0])
    write(new / "SIM02_20220601.wav", "not sound")
    data = call_files | {"calls": [str(call_files["calls"]), str(new)]}
    run = tonecast.train("mdrm", quick_mdrm, "baselines=null", data=data, run_dir=tmp_path / "run")
    assert run.table("badly_aligned")[["id", "sentence"]].to_numpy().tolist() == [["20220601_SIM01", 2]]
    assert run.table("alignment")["start"].is_monotonic_increasing
    assert "cannot be decoded: 20220601_SIM02." in " ".join(run.record["notes"])
    heard = run.predict(new / "SIM01_20220601.mp3", prices=call_files["prices"])["prediction"]
    assert np.allclose(heard, run.predictions.query("id == '20220601_SIM01'")["prediction"], atol=1e-5)
    (new / "SIM01_20220601.mp3").unlink()
    assert (
        run.predict(new / "SIM01_20220601.txt", prices=call_files["prices"])["prediction"] - heard
    ).abs().min() > 1e-4


@needs_real_data
def test_real_clips_give_measures_in_maecs_units():
    clips = sorted((REAL_DATA / "calls/audio").glob("Twitter*/Audio/*_1_?.mp3"))
    usual = pd.DataFrame(voice.clip_measures([clips])[0], columns=MEASURES).median()
    # From the 1st to the 99th percentile of MAEC's own sentences.
    ranges = {"Mean pitch": (94, 306), "Mean intensity": (24, 72), "Mean period": (0.003, 0.011), "Mean HNR": (1.8, 12),
              "Fraction of unvoiced": (12, 92), "Jitter local": (1.2, 6.6), "Shimmer local": (9, 24)}  # fmt: skip
    assert {name for name, (low, high) in ranges.items() if not low < usual[name] < high} == set()
