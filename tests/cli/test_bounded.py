"""Files that would take too much memory get one clear line."""

import gzip
import json
import subprocess
import sys
import tracemalloc
from dataclasses import replace

import pytest

from tests.support.cli import COMMAND, saved, wirelint
from tests.support.streams import exchange
from wirelint.cli.commands import check
from wirelint.validator import CaptureError, read_captures
from wirelint.validator.captures.readers import compression, records

SOUND = exchange("sound")
DENSE = replace(SOUND, request=replace(SOUND.request, body={"extra": [{}] * 1000}))
MEBIBYTE = gzip.compress(b"\n" * 2**20)


def test_too_much_gzip_is_refused_before_it_takes_memory(monkeypatch):
    monkeypatch.setattr(compression, "_MAX_INFLATED", 2**26)
    tracemalloc.start()
    try:
        with pytest.raises(CaptureError, match="holds more than"):
            read_captures(MEBIBYTE * 65)
        assert tracemalloc.get_traced_memory()[1] < 2**22
    finally:
        tracemalloc.stop()


@pytest.mark.skipif(sys.platform != "linux", reason="it caps the address space")
def test_a_file_that_does_not_fit_in_memory_is_named_and_the_others_are_checked(tmp_path):
    (tmp_path / "large.gz").write_bytes(MEBIBYTE * 600)
    files = [tmp_path / "large.gz", saved(tmp_path / "sound.jsonl", SOUND)]
    capped = ["sh", "-c", 'ulimit -v 500000; exec "$@"', "sh", *COMMAND, "check", *files]
    done = subprocess.run(capped, capture_output=True, text=True, timeout=60, check=False)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert f"Error: {files[0]} does not fit in memory: split it\n" in done.stderr
    assert "1 exchange" in done.stdout


def test_running_out_of_memory_later_is_one_line_too(tmp_path, monkeypatch):
    monkeypatch.setattr(check, "check", lambda *_, **__: bytes(2**60))
    result = wirelint("check", saved(tmp_path / "sound.jsonl", SOUND))
    assert (result.exit_code, "out of memory" in result.stderr) == (2, True)


def test_a_dense_line_is_named_and_passed_on(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "_MAX_VALUES", 1000)
    result = wirelint("repair", saved(tmp_path / "in.jsonl", DENSE, SOUND))
    assert (result.exit_code, result.stdout_bytes) == (2, DENSE.to_line() + SOUND.to_line())
    assert "in.jsonl:1 has more than" in result.stderr


def test_a_dense_document_is_refused(monkeypatch):
    monkeypatch.setattr(records, "_MAX_VALUES", 1000)
    with pytest.raises(CaptureError, match="JSON values"):
        read_captures(json.dumps([DENSE.to_json()], indent=0).encode())
