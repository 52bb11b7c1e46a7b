import os
import shutil

import pytest

from mockrun.model.result import RunResult, ScenarioResult
from mockrun.report.page import render

MARKUP = "<img src=x onerror=document.title=1></pre><script>document.title=2</script>"
SUITE = f"""
    name: Paints
    tags: [colour]
    steps:
      - spawn: [sh, -c, 'printf "\\\\033[31mred\\\\033[m 日本\\\\n"; read x; printf "\\\\033[7mlater"']
      - expect: red
      - write_line
      - expect: later
    ---
    name: Later
    skip: not yet
    steps: [run: mock exit 0]
    ---
    name: 'Prints "><i>markup'
    tags: ['"><i>']
    steps:
      - spawn: [echo, "{MARKUP}"]
      - expect: "<b>absent</b>"
"""


@pytest.fixture
def browser(project):
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for argument in ("--headless=new", "--disable-background-networking", "--disable-dev-shm-usage"):
        options.add_argument(argument)
    options.add_argument(f"--user-data-dir={project.base / 'profile'}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    environment = project.env | {"HOME": str(project.base / "browser")}
    service = webdriver.ChromeService(shutil.which("chromedriver"), env=environment)
    with webdriver.Chrome(options=options, service=service) as driver:
        yield driver


@pytest.mark.posix
@pytest.mark.needs("chromium", "chromedriver")
def test_the_page_in_a_browser(project, browser):
    project.write("suite.yaml", SUITE)
    assert project.mockrun("suite.yaml", "--html", "out/report.html").returncode == 1
    browser.get((project.path / "out/report.html").as_uri())

    def find(selector):
        return browser.find_elements("css selector", selector)

    def shown():
        return [each.text for each in find(".name") if each.is_displayed()]

    assert browser.title == "Not passed · mockrun" and find("#verdict")[0].get_attribute("data-exit-code") == "1"
    assert shown() == ['Prints "><i>markup', "Later", "Paints"]
    assert find(".screen")[0].text == MARKUP and "<b>absent</b>" in find(".failure")[0].text
    assert not find("img, i, [src], [href]") and len(find("script")) == 1

    find("#search")[0].send_keys("COLOUR")
    assert shown() == ["Paints"]
    find("[data-status=passed] > summary")[0].click()
    for summary in find("[data-status=passed] .step summary"):
        summary.click()
    screens = find("[data-status=passed] .screen")
    assert len(screens) == 4 and "later" not in screens[1].text and "later" in screens[3].text
    red, *_, reverse = screens[3].find_elements("css selector", "[style]")
    assert red.value_of_css_property("color") == "rgba(205, 0, 0, 1)"
    assert reverse.value_of_css_property("background-color") == "rgba(229, 229, 229, 1)"

    find("input[value=passed]")[0].click()
    assert shown() == [] and find("#nothing")[0].is_displayed()
    assert browser.get_log("browser") == []


def test_an_invalid_file_is_on_the_page(project):
    project.write("bad.yaml", "steps: [<b>: x]")
    assert project.mockrun("bad.yaml", "--html", "report.html").returncode == 2
    page = (project.path / "report.html").read_text(encoding="utf-8")
    assert 'data-exit-code="2">Not passed' in page and 'data-status="invalid"' in page and "<b>:" not in page


def test_an_interrupted_run_is_not_green():
    page = render(RunResult((ScenarioResult("a", "a.yaml", "passed"),), interrupted_by=2))
    assert 'data-exit-code="130">Interrupted' in page
    assert page.index('data-status="error"') < page.index('data-status="passed"')


def test_a_secret_is_on_no_screen(project):
    project.write("s.yaml", "secrets: [key]\nsteps: [spawn: mock echo, write: 'a ${key} b', expect: b]")
    assert project.mockrun("s.yaml", "--var", "key=sesame42", "--html", "report.html").returncode == 0
    page = (project.path / "report.html").read_text(encoding="utf-8")
    assert "a ******** b" in page and "sesame42" not in page
