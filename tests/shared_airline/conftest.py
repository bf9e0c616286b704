import json
import shutil
from contextlib import closing

import pytest

from compare.core.system.paths import DATOS
from compare.shared.airline.catalog import load_catalog
from compare.shared.airline.desk import Airline


@pytest.fixture(scope="session")
def catalog():
    return load_catalog(DATOS)


@pytest.fixture
def airline(catalog):
    with closing(Airline(catalog)) as fresh:
        yield fresh


@pytest.fixture
def datos(tmp_path):
    """A copy of the shipped data."""
    return shutil.copytree(DATOS, tmp_path / "datos")


@pytest.fixture
def edit(datos):
    """Sets fields of one record, counted from 1, and returns the folder."""

    def edit(name, number, **fields):
        path = datos / f"{name}.json"
        content = json.loads(path.read_bytes())
        content["penalidades" if name == "politica" else name][number - 1].update(fields)
        path.write_text(json.dumps(content))
        return datos

    return edit
