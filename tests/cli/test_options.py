import json
import shutil
from dataclasses import replace

import pytest

from compare.cli import options
from compare.core.system import paths
from compare.lab.impls.folders import select_impls
from compare.lab.impls.variant import Variant
from compare.shared.errors import InputError

(NATIVE,) = select_impls(["native"])


def speaking(*wires):
    return replace(NATIVE, name="-".join(wires), about={"wires": list(wires)})


def wires_of(impls, model="standin", wire=None, state=None):
    variant = options.with_model(Variant(), impls, model, wire, None)
    return [own.wire for _, own in options.on_their_wires(impls, variant, wire, state)]


def test_each_impl_runs_on_the_default_wire_or_else_its_own_first():
    impls = [speaking("openai", "anthropic"), speaking("responses", "openai")]
    assert wires_of(impls) == ["anthropic", "responses"]
    assert wires_of(impls, wire="openai") == ["openai", "openai"]


def test_a_real_model_keeps_to_its_providers_wires():
    impls = [speaking("anthropic"), speaking("responses", "openai"), speaking("responses")]
    assert wires_of(impls, "openai:m") == ["openai", "openai", "responses"]
    assert wires_of(impls, "OpenAI:m", "responses") == ["responses"] * 3
    assert wires_of(impls, "anthropic:m") == ["anthropic"] * 3
    with pytest.raises(InputError, match="drop --wire responses"):
        wires_of(impls, "anthropic:m", "responses")


def test_a_state_folder_keeps_its_wire(tmp_path):
    (tmp_path / "native").mkdir()
    marker = {"format": 1, "wire": "openai", "pattern": "react"}
    (tmp_path / "native" / "state.json").write_text(json.dumps(marker))
    assert wires_of([NATIVE], state=tmp_path) == ["openai"]


def test_the_default_timeout_given_by_hand_finds_the_same_journal():
    assert repr(options.with_timeout(Variant(), 60.0)) == repr(Variant())
    assert options.with_timeout(Variant(), 0.5).limits.timeout_s == 0.5


@pytest.mark.parametrize("seconds", [0, -1, float("nan"), float("inf")])
def test_a_timeout_that_is_no_length_of_time_is_refused(seconds):
    with pytest.raises(InputError, match="--timeout"):
        options.with_timeout(Variant(), seconds)


def test_a_users_folder_takes_the_place_of_its_namesake_in_all(tmp_path):
    folder = shutil.copytree(paths.IMPLS / "native", tmp_path / "native")
    assert [i.folder for i in select_impls(["all", str(folder)]) if i.name == "native"] == [folder]
    with pytest.raises(InputError, match="two impls are named native"):
        select_impls(["native", str(folder)])
