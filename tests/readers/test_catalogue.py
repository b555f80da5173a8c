import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from helpers import REAL_DATA, loaded, needs_real_data, write

from tonecast import InputError
from tonecast.readers import catalogue

FILE = "news/sentfin/SEntFiN.csv"


@pytest.fixture
def upstream(tmp_path, monkeypatch, sample):
    """The file that a loopback server offers in place of SEntFiN."""
    served = write(tmp_path / "server" / "labels.csv", sample.labelled)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served.parent))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url, digest = f"http://127.0.0.1:{server.server_port}/labels.csv", hashlib.sha256(served.read_bytes()).hexdigest()
    monkeypatch.setattr(catalogue, "pins", lambda: [catalogue.Pin(FILE, url, digest)])
    yield served
    server.shutdown()
    server.server_close()


def test_a_missing_file_is_downloaded_once(upstream, tmp_path):
    options = {"data": "sentfin", "data_root": tmp_path / "cache"}
    loaded(options)
    assert (tmp_path / "cache" / FILE).read_bytes() == upstream.read_bytes()
    upstream.unlink()
    assert len(loaded(options)[0].inputs["labelled"]) > 800


@pytest.mark.parametrize("damage", [lambda path: path.write_text("other"), lambda path: path.unlink()])
def test_a_bad_download_leaves_no_file(upstream, tmp_path, damage):
    damage(upstream)
    with pytest.raises(InputError, match="could not be downloaded intact"):
        loaded({"data": "sentfin", "data_root": tmp_path / "cache"})
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_a_set_with_no_upstream_says_where_to_get_it(tmp_path):
    with pytest.raises(InputError, match=r"FinancialPhraseBank-v1\.0\.zip"):
        loaded({"data": "phrasebank", "data_root": tmp_path})


@needs_real_data
def test_the_pins_match_the_real_files():
    pins = catalogue.pins()
    assert len(pins) == 148
    assert all(hashlib.sha256((REAL_DATA / pin.file).read_bytes()).hexdigest() == pin.sha256 for pin in pins)
