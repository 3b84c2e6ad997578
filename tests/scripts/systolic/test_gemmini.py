"""The target `gemmini` against its RTL, where the table of measurements is at hand."""

import pytest

from scripts.anesim_cli import ROOT
from scripts.systolic import gemmini

TABLE = ROOT.parent / "shared" / "systolic" / "gemmini.csv"


@pytest.mark.skipif(not TABLE.exists(), reason="the measurements are not part of the project")
def test_the_bundled_values_stay_near_the_rtl():
    median, high = gemmini.errors(gemmini.ratios(gemmini.read_rows(TABLE), {}))
    assert median < 0.075
    assert high < 0.25
