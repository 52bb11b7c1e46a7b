import pytest

from mockrun.model.problem import Location
from mockrun.model.result import Failure, IsolationReport, RunResult, ScenarioResult
from mockrun.report.page import render
from support import wait_until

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


@pytest.mark.posix
@pytest.mark.needs("chromium", "chromedriver")
def test_the_page_in_a_browser(project, page):
    page.of(project, SUITE, exit_code=1)
    assert page.driver.title == "Not passed · mockrun" and page.one("#verdict").get_attribute("data-exit-code") == "1"
    assert page.texts(".name") == ['Prints "><i>markup', "Later", "Paints"]
    assert page.screen == MARKUP and "<b>absent</b>" in page.one(".failure").text
    assert not page.all("img, i, [src], [href]:not([href^='#'])") and len(page.all("script")) == 1

    page.one("#search").send_keys("COLOUR")
    assert page.texts(".name") == ["Paints"]
    page.one("[data-status=passed] > summary").click()
    wait_until(lambda: page.texts(".screen"), "the viewer")
    assert "later" in page.screen
    red, reverse = page.shown(".screen div [style]")
    assert red.value_of_css_property("color") == "rgba(205, 0, 0, 1)"
    assert reverse.value_of_css_property("background-color") == "rgba(229, 229, 229, 1)"
    page.shown(".step a")[1].click()
    assert page.screen == "red 日本"

    page.one("button[value=failed]").click()
    assert page.texts(".name") == [] and page.one("#nothing").is_displayed()


def failing(name, status="failed"):
    return ScenarioResult(name, "a.yaml", status, failure=Failure(Location("a.yaml", 2), f"{name} went wrong.\nMore."))


@pytest.mark.posix
@pytest.mark.needs("chromium", "chromedriver")
def test_failures_are_listed_and_filtered(project, page):
    passed = ScenarioResult("A failed login is refused", "a.yaml", "passed")
    page.of_results(project, passed, *(failing(f"F{number}") for number in range(12)), failing("U", "unsafe"))
    listed = [" ".join(text.split()) for text in page.texts("#failures li")]
    assert listed[:2] == ["UNSAFE U U went wrong.", "FAIL F0 F0 went wrong."] and listed[10:] == ["And 3 more, below."]

    failures = [f"F{number}" for number in range(12)]
    page.one("button[value=failed]").click()
    assert page.texts(".name") == failures and page.texts("#filters [aria-pressed=true]") == ["12 failed"]
    page.one("button[value=failed]").click()
    assert len(page.texts(".name")) == 14
    page.one("#search").send_keys("failed")
    assert page.texts(".name") == failures

    page.one("#failures a").click()
    wait_until(lambda: "U" in page.texts(".name"), "the hidden failure")
    assert page.fragment == "scenario-14"
    page.open(project.path / "out/report.html", "#scenario-99")
    assert "not on this page" in page.one("#lost").text


def test_what_was_not_protected_is_a_warning():
    isolation = IsolationReport("checked", unprotected=("files", "local servers"))
    page = render(RunResult((ScenarioResult("a", "a.yaml", "passed", isolation=isolation),)))
    assert '<p class="message">Not protected: files, local servers.</p>' in page.partition("</header>")[0]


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
