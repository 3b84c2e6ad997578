"""A generation's report shows both phases, the rates and the memory, and keeps names as text."""

import json

from scripts.anesim_cli import output_of


def test_the_report_of_a_model_that_does_not_fit(page):
    name = "<b>tiny</b>"
    options = (
        "--prompt-tokens=600",
        "--new-tokens=8",
        "--set=dram.size=1MiB",
        f"--set=name={name}",
    )
    result = json.loads(
        output_of("generate", "gpt2-small", *options, "--report", page.path, "--json=-")
    )
    page.load()
    assert page.texts("h1") == [f"gpt2-small on {name}"]
    for phase in ("prefill", "decode"):
        assert result[phase]["findings"][0]["text"] in page.texts(f"#{phase} p")
    rates = [float(text) for text in page.texts("#contexts .number")]
    assert rates == [float(f"{each['tokens_per_second']:.3g}") for each in result["contexts"]]
    assert "does not fit" in page.texts("#memory p")[0]
    assert page.texts("#warnings p") == [f"Warning: {result['warnings'][0]}"]
