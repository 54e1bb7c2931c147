from pathlib import Path

import pandas as pd
import pytest

from scripts import make_example

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize(
    "make", [make_example.digits, make_example.crowd, make_example.judges, make_example.arena]
)
def test_the_shipped_files_are_what_the_script_makes(make):
    least = 0.97 if make is make_example.digits else 1  # classifiers vary a little by release
    for name, table in make().items():
        shipped = pd.read_csv(EXAMPLES / f"{name}.csv", index_col=0)
        assert (shipped == table).to_numpy().mean() >= least
