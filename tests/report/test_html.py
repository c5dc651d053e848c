"""The page, driven in Chromium."""
import os
import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

import profiles
from harness import ROOT, compile_program, dodprof
from live import needs_sampling

VIEWS = ["Summary", "Advice", "Fields", "Types", "Flame graph", "Timeline", "Frames", "Sharing"]
MARKUP = "</script><img src=x onerror=alert(1)><!--"


@pytest.fixture(scope="module")
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                 "--disable-background-networking", "--disable-component-update", "--disable-sync",
                 *["--no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, data, place="", width=1200):
        path = Path(data).with_suffix(".html")
        assert "source" in dodprof("report", data, "--html", path).stderr
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False})
        self.driver.get("about:blank")
        self.driver.get_log("performance")
        self.driver.get(path.as_uri() + place)

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def run(self, script):
        return self.driver.execute_script(f"return {script}")

    def expect(self, text):
        WebDriverWait(self.driver, 30, 0.02).until(lambda _: text in self.all("main")[0].text, text)

    def follow(self, element):
        """Returns when the view has been drawn anew."""
        old = self.all("main > div")
        element.click()
        WebDriverWait(self.driver, 30, 0.02).until(lambda _: self.all("main > div") != old)

    def click(self, text, within="body"):
        self.follow(self.all(within)[0].find_element(By.PARTIAL_LINK_TEXT, text))

    def column(self, number):
        return [cell.text for cell in self.all(f"tbody td:nth-child({number})")]


@pytest.fixture
def page(chromium):
    yield Page(chromium)
    assert chromium.get_log("browser") == []
    requests = [entry["message"] for entry in chromium.get_log("performance")
                if '"Network.requestWillBeSent"' in entry["message"]]
    assert requests and all('"type":"Document"' in each or '"url":"data:,"' in each
                            for each in requests)


def whole_game(folder, marked=""):
    """With stacks, a timeline and frames. Every text from the program ends in `marked`."""
    source = folder / f"game{marked.replace('/', '')}.c"
    source.write_text(profiles.SOURCE.replace("vel;", f"vel; // {marked}"))
    game = profiles.with_story(profiles.game(str(source)))
    game["run"].update(started_at=1 << 40, command="./game" + marked,
                       frame_function="tick" + marked)
    for key, text in [("types", "name"), ("fields", "name"), ("stack_frames", "function"),
                      ("advice", "why"), ("advice", "code"), ("sites", "function")]:
        for item in game[key]:
            item[text] += marked
    return profiles.record(game, folder)


@pytest.mark.parametrize("width", [1200, 360])
def test_every_link_leads_to_a_view_that_fits_and_markup_stays_text(page, tmp_path, width):
    page.open(whole_game(tmp_path, MARKUP), width=width)
    seen, waiting, texts = set(), ["#summary"], ""
    while waiting:
        seen.add(place := waiting.pop())
        page.driver.execute_async_script(
            "addEventListener('hashchange', () => arguments[1](), {once: true});"
            "location = arguments[0]", place)
        assert page.all("h1") and not page.all("img") and len(page.all("script")) == 2
        assert page.run("document.documentElement.scrollWidth") <= width, place
        texts += page.run("document.querySelector('main').textContent")
        waiting = list({*waiting, *page.run(
            "[...document.querySelectorAll('a')].map(a => a.getAttribute('href'))")} - seen)
    assert {place.split("/")[0] for place in seen if "/" in place} == {
        "#advice", "#fields", "#types", "#flame", "#time", "#frames", "#sharing"}
    for text in "Entity.pos", "vel; // ", "tick", "move":
        assert text + MARKUP in texts
    assert "undefined" not in texts and "NaN" not in texts
    assert "source" in page.all("footer")[0].text


def test_fields_sort_and_search_and_the_url_keeps_the_place(page, tmp_path):
    page.open(whole_game(tmp_path), "#fields")
    page.all("th button")[1].send_keys(Keys.ENTER)
    names = page.column(2)
    assert names == sorted(names) and len(names) > 3
    page.driver.switch_to.active_element.send_keys(Keys.ENTER, "/", "entity")
    found = page.column(2)
    assert found == sorted(name for name in names if "Entity" in name)[::-1] != names[::-1]
    page.click("Entity.pos")
    page.expect("e->pos += e->vel;")
    page.driver.back()
    page.expect(" fields")
    page.driver.refresh()
    assert page.column(2) == found


def test_the_flame_graph_ends_in_fields_and_moves_by_keys(page, tmp_path):
    page.open(whole_game(tmp_path), "#flame")
    page.all(".flame a")[0].send_keys(Keys.DOWN, Keys.DOWN, Keys.DOWN, Keys.DOWN)
    assert page.driver.switch_to.active_element.text == "Entity.pos"
    widths = {block.text: block.size["width"] for block in page.all(".flame a")}
    assert widths["physics"] == pytest.approx(3 * widths["audio"], rel=0.02)
    page.click("audio")
    assert "physics" not in page.all(".flame")[0].text
    page.click("Entity.pos", ".flame")
    page.expect("Source lines")


def test_layouts_sharing_time_and_frames_are_drawn(page, tmp_path):
    page.open(whole_game(tmp_path), "#advice/0")
    now, *new = page.all("figure")
    assert new and len(now.find_elements(By.CLASS_NAME, "line")) > 1 and "pos" in new[0].text
    page.click("Sharing", "nav")
    assert len({block.location["x"] for block in page.all(".sides .block")}) > 1
    assert len({block.location["y"] for block in page.all(".sides .block")}) > 1
    page.click("Timeline", "nav")
    page.expect("--time 1,2")
    page.follow(page.all("svg a")[1])
    page.expect("false sharing of")
    page.click("Frames", "nav")
    page.expect("median 16 ms")
    page.click("50", "main")
    page.expect("Entity.pos 30 ms 2 ms")


def test_themes_and_print(page, tmp_path):
    page.open(whole_game(tmp_path))
    ground = "getComputedStyle(document.body).backgroundColor"
    light = page.run(ground)
    page.all("header button")[0].click()
    assert page.run(ground) != light == "rgb(255, 255, 255)"
    page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    printed = page.run(ground), page.all("nav")[0].is_displayed()
    page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
    assert printed == (light, False)


def test_a_long_list_is_drawn_a_page_at_a_time(page, tmp_path):
    page.open(profiles.record(profiles.crowd(1000), tmp_path), "#types")
    page.expect("200 of 1000 types")
    page.all(".more")[0].click()
    page.expect("400 of 1000 types")


@needs_sampling
def test_a_real_run_has_its_diff(page, tmp_path):
    source = shutil.copy(ROOT / "examples/mygame/mygame.c", tmp_path)
    dodprof("record", "--frame=move_particles", compile_program(source, tmp_path), cwd=tmp_path)
    page.open(tmp_path / "dodprof.data")
    for view in VIEWS[1:]:
        page.click(view, "nav")
        page.expect(view)
    page.click("Advice", "nav")
    assert page.all(".diff .added") and page.all(".diff .removed")


def test_another_file_is_never_overwritten(tmp_path):
    data, other = whole_game(tmp_path), tmp_path / "index.html"
    other.write_text("<!doctype html>mine")
    assert "move it away" in dodprof("report", data, "--html", other, check=False).stderr
    assert other.read_text() == "<!doctype html>mine"
    for _ in range(2):
        dodprof("report", data, "--html", tmp_path / "own.html")
    assert (tmp_path / "own.html").stat().st_mode & 0o077 == 0
