"""A solver's report plots the residual, and keeps names as text."""

import json

import scipy.io

from scripts.anesim_cli import output_of
from scripts.studies.matrices import stencil


def test_the_report_of_a_solver(page, tmp_path):
    path = tmp_path / "<b>a.mtx"
    scipy.io.mmwrite(path, stencil(8, 8))
    options = ("--target=research", "--report", page.path, "--json=-")
    result = json.loads(output_of("solve", path, *options))
    page.load()
    assert page.texts("h1") == [f"{path} on research"]
    assert result["product"]["findings"][0]["text"] in page.texts("#product p")
    blank = page.driver.execute_script("return document.createElement('canvas').toDataURL()")
    assert len(page.picture("#residuals")) > 5 * len(blank)
    times = [point["time_us"] for point in result["history"]]
    assert times == sorted(times)
    assert result["history"][-1]["residual"] == result["residual"]
