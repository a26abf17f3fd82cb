import contextlib
import hashlib
import json
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hannan as hn
from hannan.forecasts.saved import document

# Never write these again: every later release must open them as they are, and go on to the same forecasts.
VERSION_1, VERSION_2 = (Path(__file__).parent / f"version_{number}" for number in (1, 2))
NAMES = ["default", "mlpoly", "hedge"]
FILES = [*(VERSION_1 / f"{name}.json" for name in NAMES), *(VERSION_2 / f"{name}.state" for name in NAMES)]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("saved") / "job.state"


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_a_state_of_any_version_opens_and_goes_on(uncompiled, file):
    table, expected = (pd.read_csv(VERSION_1 / name) for name in ("table.csv", "expected.csv"))
    fit = hn.Combiner.load(file).combine(table)
    np.testing.assert_allclose(fit.prediction, expected[file.stem], rtol=1e-9)
    np.testing.assert_allclose(fit.upper, expected[f"{file.stem}_upper"], rtol=1e-9)


def test_a_file_can_be_read_as_the_manual_says(table, path):
    combiner = hn.Combiner()
    fit = combiner.combine(table(10))
    combiner.save(path)
    head, fields, data = path.read_bytes().split(b"\n", 2)
    assert json.loads(head)["crc32"] == zlib.crc32(fields + b"\n" + data)
    shapes = json.loads(fields)["arrays"]
    arrays = np.split(np.frombuffer(data, "<f8"), np.cumsum([np.prod(shape) for shape in shapes.values()]))
    np.testing.assert_array_equal(arrays[list(shapes).index("weights")], fit.weights.ravel())


@given(st.data(), st.sampled_from(FILES[::3]))
@settings(max_examples=300)
def test_any_changed_or_missing_byte_is_refused(path, data, file):
    content = bytearray(file.read_bytes().rstrip(b"\n"))
    at = data.draw(st.integers(0, len(content) - 1))
    content[at] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content[:at] if data.draw(st.booleans()) else content)
    with pytest.raises(ValueError, match=r"is damaged|newer hannan"):
        hn.Combiner.load(path)


@pytest.mark.parametrize(
    "content", [b"", b"[]", b"[" * 10**5, b"\x80\x04N.", b'{"format":"hannan-combiner"}']
)
def test_a_file_of_another_kind_is_refused_and_left_alone(path, content):
    path.write_bytes(content)
    with pytest.raises(ValueError, match="not a saved combiner"), hn.Combiner.resume(path):
        pass
    assert path.read_bytes() == content


def test_a_folder_is_refused_before_it_is_locked(tmp_path):
    (tmp_path / "state").mkdir()
    with pytest.raises(ValueError, match="not an ordinary file"):
        hn.Combiner().save(tmp_path / "state")
    assert not (tmp_path / "state.lock").exists()


def test_a_newer_file_asks_for_an_upgrade(path):
    path.write_text('{"format": "hannan-combiner", "version": 3}')
    with pytest.raises(ValueError, match="newer hannan: it has version 3"):
        hn.Combiner.load(path)


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def forge_fields(record, random):
    oddities = [None, True, -1, 0, 3, 2**31, 10**30, 1e308, -0.5, "", "x", [], [[]], {}, {"class": "Simplex"}]
    everywhere = list(places(record))
    node, key = everywhere[random.integers(len(everywhere))]
    node[key] = oddities[random.integers(len(oddities))]


def forged_version_1(file, random):
    content = json.loads(file.read_bytes())
    forge_fields(content["state"], random)
    digest = hashlib.sha256(json.dumps(content["state"], separators=(",", ":")).encode()).hexdigest()
    return json.dumps(content | {"sha256": digest}).encode()


def forged_version_2(file, random):
    _, line, data = file.read_bytes().split(b"\n", 2)
    fields, numbers = json.loads(line), np.frombuffer(data, "<f8").copy()
    if random.random() < 0.3:
        forge_fields(fields, random)
    else:
        sizes = [np.prod(shape) for shape in fields["arrays"].values()]
        values = np.split(numbers, np.cumsum(sizes))[random.choice(np.flatnonzero(sizes))]
        oddities = [np.nan, np.inf, -np.inf, -4, -1, 0, 0.5, 1, 2, 3, 7, 1e12, 1e18, 1e300, 5e-324]
        values[random.integers(len(values))] = random.choice(oddities)
    body = json.dumps(fields).encode() + b"\n" + numbers.tobytes()
    head = {"format": document.FORMAT, "version": 2, "crc32": zlib.crc32(body)}
    return json.dumps(head).encode() + b"\n" + body


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("file", [file for file in FILES if file.stem != "hedge"], ids=lambda file: file.name)
def test_a_forged_state_with_a_right_checksum_is_refused_or_works(path, file):
    random, table, opened = np.random.default_rng(0), pd.read_csv(VERSION_1 / "table.csv"), 0
    for _ in range(300):
        path.write_bytes((forged_version_1 if file.parent == VERSION_1 else forged_version_2)(file, random))
        weights = None
        with contextlib.suppress(ValueError):
            weights = hn.Combiner.load(path).combine(table).weights
        opened += weights is not None
        assert weights is None or np.isfinite(weights).all()
    assert 0 < opened < 250


def test_a_failed_write_leaves_the_old_state(path, monkeypatch):
    path.write_bytes(before := (VERSION_1 / "default.json").read_bytes())
    combiner = hn.Combiner.load(path)
    combiner.combine(pd.read_csv(VERSION_1 / "table.csv"))

    def fail(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(OSError, match="No space"):
        combiner.save(path)
    assert path.read_bytes() == before


def test_a_users_own_learner_cannot_be_saved(tmp_path):
    class Mine:
        def start(self, domain):
            raise NotImplementedError

    with pytest.raises(ValueError, match="only built-in learners can be saved"):
        hn.Combiner(learner=Mine()).save(tmp_path / "job.state")
    assert not (tmp_path / "job.state").exists()
