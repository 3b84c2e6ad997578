"""Uses the HTML report in headless Chromium."""

import json
import shutil
import subprocess

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.common.by import By

from anesim_cli import PROGRAM, run

MARKUP = "</script><img src=x onerror=document.title=1><!--<script>"


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or ""
    # Chromium's sandbox does not start as root, which CI is.
    for flag in ("headless", "no-sandbox", "disable-dev-shm-usage", "window-size=1300,2600"):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    # Without a path, Selenium would download a driver.
    path = shutil.which("chromedriver")
    assert path, "install chromium and chromium-driver"
    with webdriver.Chrome(options, webdriver.ChromeService(path)) as driver:
        yield driver


class Page:
    """An open report, and the result of the same run."""

    def __init__(self, driver, path):
        """The report will be written to `path`."""
        self.driver = driver
        self.path = path

    def open(self, *arguments):
        """Runs a model and opens its report."""
        self.result = run(*arguments, "--report", self.path)
        self.driver.get_log("performance")
        self.driver.get(self.path.as_uri())

    def find(self, selector):
        """The first element that matches."""
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def press(self, label):
        """Clicks the button with this label."""
        self.driver.find_element(By.XPATH, f"//button[text()='{label}']").click()

    def names(self):
        """The table's layers, from the top."""
        script = "return [...document.querySelectorAll('td:nth-child(2)')].map(c => c.textContent)"
        return self.driver.execute_script(script)

    def picture(self, canvas):
        """What a canvas shows once it has been painted."""
        return self.driver.execute_async_script(
            "const [canvas, done] = arguments;"
            "requestAnimationFrame(() => setTimeout(() => done(canvas.toDataURL())));",
            self.find(canvas),
        )

    def point(self, canvas, share, y):
        """Moves to `share` of a canvas's width, and `y` pixels from its top."""
        target = self.find(canvas)
        x = (share - 0.5) * target.size["width"]
        y -= target.size["height"] / 2
        return ActionChains(self.driver, 0).move_to_element_with_offset(target, x, y)

    def data(self):
        """The embedded JSON."""
        return json.loads(self.find("#data").get_property("textContent"))


@pytest.fixture
def page(browser, tmp_path):
    opened = Page(browser, tmp_path / "report.html")
    yield opened
    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    sent = [e["params"] for e in events if e["method"] == "Network.requestWillBeSent"]
    uri = opened.path.as_uri()
    assert [request["request"]["url"] for request in sent if request["documentURL"] == uri] == [uri]


def test_zoom_moves_the_timeline_and_the_sram_map_together(page):
    page.open("resnet18")
    assert f"{page.result['engine_cycles']:,} engine cycles" in page.find("#figures").text
    assert page.find("#findings").text.startswith("Bottleneck")
    whole = [page.find("#window").text, page.picture("#timeline"), page.picture("#sram")]

    wheel = ScrollOrigin.from_element(page.find("#timeline"))
    ActionChains(page.driver).scroll_from_origin(wheel, 0, -600).perform()
    assert page.picture("#timeline") != whole[1]
    assert page.picture("#sram") != whole[2]
    zoomed = page.find("#window").text
    page.point("#sram", 0.5, 50).click_and_hold().move_by_offset(100, 0).release().perform()
    assert page.find("#window").text not in (whole[0], zoomed)

    page.press("Whole run")
    assert [page.find("#window").text, page.picture("#timeline"), page.picture("#sram")] == whole


def test_the_table_sorts_and_opens_a_layer(page):
    page.open("resnet18")
    layers = page.result["layers"]
    slowest = max(layers, key=lambda layer: layer["cycles"])
    page.find("tbody tr").click()
    detail = page.find("#detail").text
    for text in (*slowest["nodes"], slowest["slots"], slowest["tiling"], "op=conv", "Applied fuse"):
        assert text in detail

    names = sorted(layer["name"] for layer in layers)
    page.press("Layer")
    assert page.names() == names
    page.press("Layer")
    assert page.names() == names[::-1]
    page.find("#filter").send_keys("downsample")
    assert page.names() == [name for name in names[::-1] if "downsample" in name]


def test_the_timeline_names_and_selects_the_layer_under_the_pointer(page):
    page.open("resnet18")
    page.point("#timeline", 0.8, 10).perform()
    name = page.find("#tooltip div").text
    assert name in page.names()
    roofline = page.picture("#roofline")
    page.point("#timeline", 0.8, 10).click().perform()
    assert page.find("#detail h2").text == name
    assert page.find("tr[aria-selected=true] td:nth-child(2)").text == name
    assert page.picture("#roofline") != roofline


def test_the_sram_map_tells_a_tensor_s_address(page):
    page.open("resnet50")
    data = page.data()
    tensors = data["allocations"]["items"]
    name, _, address, size, start, end, _ = max(tensors, key=lambda t: t[3] * (t[5] - t[4]))
    time = (start + end) / 2 / data["ticksPerMicrosecond"] / page.result["latency_us"]
    # The plot has margins of 104 and 24 pixels, and lies between rows 8 and 188.
    width = page.find("#sram").size["width"]
    row = 188 - 180 * (address + size / 2) / data["run"]["sramSize"]
    page.point("#sram", (104 + time * (width - 128)) / width, row).perform()
    assert page.find("#tooltip div").text == name
    assert f"at {address:#x}" in page.find("#tooltip").text


def test_names_stay_text(page, tmp_path):
    (model := tmp_path / "<b>.csv").write_text(f"{MARKUP},64,64,64\n")
    page.open(model)
    page.find("tbody tr").click()
    assert page.find("#detail h2").text == MARKUP
    assert "<b>" in page.driver.title
    assert page.driver.find_elements(By.CSS_SELECTOR, "img, b") == []


def test_a_long_run_is_merged_without_losing_time_or_bytes(page, tmp_path):
    (model := tmp_path / "long.csv").write_text("".join(f"l{i},8,8,8\n" for i in range(20_000)))
    page.open(model)
    assert page.path.stat().st_size < 20e6
    assert "are merged" in page.find("#timeline-notes").text
    assert "of 20,000 layers" in page.find("#layer-notes").text

    data = page.data()
    for key, total in (("read", "dram_read_bytes"), ("written", "dram_write_bytes")):
        assert sum(data["traffic"][key]) == pytest.approx(page.result[total], rel=0.01)
    working = sum(
        length * dict(zip(shares[::2], shares[1::2], strict=True)).get(0, 0) / 1000
        for _, length, _, _, *shares in data["track:mac"]["rows"]
    )
    cycles = working / data["ticksPerMicrosecond"] * data["run"]["clock"] / 1e6
    mac = page.result["units"]["mac"]
    busy = mac["compute"] + mac["overhead"] + mac["bank_conflict"]
    assert cycles == pytest.approx(busy, rel=0.01)


def test_a_bad_path_is_refused(tmp_path):
    command = [PROGRAM, "run", "resnet18", "--report", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert str(tmp_path) in done.stderr
