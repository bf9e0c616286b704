import gzip
import json
import os
import threading
from dataclasses import replace

import pytest

from compare.core import results
from compare.core.system import paths
from compare.lab.check.rows import CHECK, FUZZ
from compare.lab.impls.folders import select_impls
from compare.lab.kinds import KINDS
from compare.shared.errors import InputError

NATIVE, OTHER = select_impls(["native", "ag2"])
KEY = ("profile", "scenario")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("COMPARE_RESULTS", str(tmp_path / "results"))
    return tmp_path / "results"


def checked(*impls, scenario="reference"):
    counts = ("llm_calls", "side_requests", "input_tokens", "output_tokens", "payment_attempts")
    row = {
        **dict.fromkeys(counts, 0),
        **dict.fromkeys(("group", "title", "why", "reason"), ""),
        **{key: [] for key in ("charges", "links", "evidence")},
        **{"profile": "stock", "wire": "anthropic", "pattern": "react", "scenario": scenario},
        **{"verdict": "pass", "expected": "pass"},
    }
    return results.header(CHECK, impls) | {"results": [row | {"impl": i.name} for i in impls]}


def cells(folder):
    return [(r["impl"], r["scenario"]) for r in results.latest(CHECK, folder)["results"]]


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda saved: saved.pop("results"), "`results` is missing"),
        (lambda saved: saved.update(created=5), "`created` has a wrong value"),
        (lambda saved: saved["impls"][0].pop("version"), "`impls.0.version` is missing"),
        (lambda saved: saved["results"].append(None), "`results.1` has a wrong value"),
        (lambda saved: saved["results"][0].pop("verdict"), "`results.0.verdict` is missing"),
        (lambda saved: saved["results"][0].update(llm_calls="7"), "`results.0.llm_calls` has"),
    ],
)
def test_damage_is_named(tmp_path, spoil, words):
    spoil(saved := checked(NATIVE))
    results.save(tmp_path / "a.json", saved)
    with pytest.raises(InputError, match=words):
        results.load(tmp_path / "a.json", CHECK)


def test_damaged_evidence_is_named():
    with pytest.raises(InputError, match="saved evidence is damaged"):
        results.load_events([{"kind": "said"}])


@pytest.mark.parametrize("kind", ["check", "bench", "eval", "fuzz", "replay"])
def test_shipped_results_have_their_shape(kind):
    assert (
        results.load(paths.SHIPPED_RESULTS / kind / "native.json.gz", KINDS[kind])["kind"] == kind
    )


@pytest.mark.parametrize("merge_on", [KEY, ()])
@pytest.mark.parametrize(
    "content", [b"", b"\x1f\x8b cut", gzip.compress(b'{"schema": 1}', mtime=0), b'{"schema": 99}']
)
def test_an_unreadable_earlier_file_is_set_aside(folder, capsys, content, merge_on):
    file = folder / "check" / "native.json.gz"
    file.parent.mkdir(parents=True)
    for _ in range(2):
        file.write_bytes(content)
        assert results.latest(CHECK, folder) is None
        results.remember(CHECK, checked(NATIVE), merge_on)
    assert cells(folder) == [("native", "reference")]
    assert [aside.read_bytes() for aside in file.parent.glob("*.unread-*")] == [content] * 2
    assert "set aside as native.json.gz.unread-2" in capsys.readouterr().err


def test_a_results_folder_that_cannot_be_written_is_only_a_warning(folder, capsys):
    folder.write_text("a file")
    results.remember(CHECK, checked(NATIVE), KEY)
    assert "COMPARE_RESULTS" in capsys.readouterr().err


def test_a_trial_stays_apart_from_the_latest(folder, tmp_path):
    trial = replace(NATIVE, locks=tmp_path)
    results.remember(CHECK, checked(NATIVE), KEY)
    results.remember(CHECK, checked(trial, OTHER, scenario="hang"), KEY)
    assert cells(folder) == [("ag2", "hang"), ("native", "reference")]
    assert cells(results.trials_dir()) == [("native", "hang")]

    results.remember(CHECK, checked(trial, OTHER, scenario="whole"))
    assert cells(folder) == [("ag2", "hang"), ("native", "reference")]
    assert cells(results.trials_dir()) == [("ag2", "whole"), ("native", "whole")]


def test_saving_writes_through_a_link_and_keeps_the_mode(tmp_path):
    link, target = tmp_path / "link.json", tmp_path / "target.json"
    target.touch(0o600)
    link.symlink_to(target)
    results.save(link, {"schema": 1})
    assert link.is_symlink()
    assert (json.loads(target.read_text()), target.stat().st_mode & 0o777) == ({"schema": 1}, 0o600)


def test_saving_writes_into_a_fifo(tmp_path):
    os.mkfifo(fifo := tmp_path / "pipe")
    read = []
    reader = threading.Thread(target=lambda: read.append(fifo.read_text()), daemon=True)
    reader.start()
    results.check_destination(fifo)
    results.save(fifo, {"schema": 1})
    reader.join(10)
    assert fifo.is_fifo()
    assert json.loads(read[0]) == {"schema": 1}


def test_saving_to_stdout_keeps_what_is_there(capfd, tmp_path):
    (link := tmp_path / "stdout").symlink_to("/dev/fd/1")
    os.write(1, b"before\n")
    results.save(link, {"schema": 1})
    assert capfd.readouterr().out == 'before\n{"schema":1}\n'


def test_fields_that_no_type_names_survive_a_merge(folder):
    first = checked(NATIVE)
    first["results"][0]["later"] = {"added": 1}
    results.remember(CHECK, first, KEY)
    results.remember(CHECK, checked(NATIVE, scenario="hang"), KEY)
    assert results.latest(CHECK, folder)["results"][0] == first["results"][0]


def with_evidence(*runs):
    saved = checked(NATIVE)
    (row,) = saved["results"]
    rows = [row | {"scenario": str(n), "evidence": run} for n, run in enumerate(runs)]
    return saved | {"results": rows}


def asked(request, call_id):
    call = {"id": call_id, "name": "pay", "arguments": {"id": call_id}, "kind": "call"}
    return {"at": 0.5, "kind": "exchange", "request": request, "reply": {"parts": [call]}}


RUNS = (
    [asked('{"a":{},"b":"},\\",\ud800é"},', "1") | {"ended": 1.5, "history": "[]", "later": [1]}],
    [],
    [asked("", "2"), asked('},,"', "3") | {"input_tokens": 7}, {"kind": "said", "id": "4"}],
)


def test_kept_evidence_is_packed_and_reads_back_whole(folder, tmp_path):
    results.remember(CHECK, saved := with_evidence(*RUNS), KEY)
    stored = json.loads(gzip.decompress((folder / "check" / "native.json.gz").read_bytes()))
    assert stored["schema"] == results.PACKED_SCHEMA
    results.save(tmp_path / "plain.json", results.latest(CHECK, folder))
    assert json.loads((tmp_path / "plain.json").read_text()) == saved


def test_the_first_releases_evidence_survives_a_merge(folder):
    (folder / "check").mkdir(parents=True)
    results.save(folder / "check" / "native.json.gz", old := with_evidence(*RUNS))
    results.remember(CHECK, checked(NATIVE), KEY)
    assert results.latest(CHECK, folder)["results"][:-1] == old["results"]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda saved: saved.pop("evidence"),
        lambda saved: saved["evidence"].update(outlines=[]),
        lambda saved: saved["evidence"].update(requests="AAAA"),
        lambda saved: saved["results"][0]["evidence"].update(at=[]),
        lambda saved: saved["results"][0]["evidence"].update(requests=[99]),
        lambda saved: saved["results"][0]["evidence"].update(own="[[]]"),
    ],
)
def test_damaged_packed_evidence_is_named(folder, spoil):
    results.remember(CHECK, with_evidence(*RUNS), KEY)
    file = folder / "check" / "native.json.gz"
    spoil(stored := json.loads(gzip.decompress(file.read_bytes())))
    results.save(file, stored)
    with pytest.raises(InputError, match="is damaged"):
        list(results.load(file, CHECK)["results"][0]["evidence"])


def test_a_search_whose_impl_did_not_start_opens_again(folder):
    row = {"impl": "native", "profile": "stock", "wire": "anthropic", "scenario": "fuzz"}
    row |= {"seed": 0, "schedules": 5, "verdict": "error", "reason": "It did not start: no"}
    results.remember(FUZZ, results.header(FUZZ, [NATIVE]) | {"results": [row]}, KEY)
    assert results.latest(FUZZ, folder)["results"] == [row]
