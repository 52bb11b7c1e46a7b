"""The trace viewer of the HTML report, in Chromium."""

import pytest

from support import python, shell, steps, wait_until

keys = pytest.importorskip("selenium.webdriver.common.keys").Keys
actions = pytest.importorskip("selenium.webdriver").ActionChains
pytestmark = [pytest.mark.linux, pytest.mark.needs("chromium", "chromedriver")]

# "Working" is on the screen only between two steps.
GREETER = r"""printf 'Name? '; read name; printf Working; sleep 0.3; printf '\r\033[KHello %s\n' "$name"; read x"""
GREETS = steps(
    shell(GREETER),
    "expect: Name?",
    "{write_line: '${who}', name: Give the name}",
    "expect: Hello ${who}",
    "expect: {text: Goodbye, timeout: 1ms}",
    "kill",
    vars="{who: Ada}",
)


def cell_of(page, selector):
    """The row, the column and the width that an element covers on the screen."""
    screen, box = page.one(".screen").rect, page.one(selector).rect
    width, height = screen["width"] / 80, screen["height"] / 24
    return (
        round((box["y"] - screen["y"]) / height),
        round((box["x"] - screen["x"]) / width),
        round(box["width"] / width),
    )


def test_steps_screens_marks_and_links(project, page):
    page.of(project, GREETS, exit_code=1)
    assert "Goodbye" in page.one(".step.current.failed").text
    assert page.texts(".step b") == ["Give the name"]
    assert ["Ada" in text for text in page.texts(".step code")] == [False, False, True, True, False, False]
    window = page.one(".window").rect

    page.press(keys.UP)
    assert page.screen == "Name? Ada\nHello Ada"
    assert (cell_of(page, "mark"), cell_of(page, ".cursor")) == ((1, 0, 9), (2, 0, 1))
    page.press(keys.UP, "b")
    assert (page.screen, page.all("mark"), cell_of(page, ".cursor")) == ("Name?", [], (0, 6, 1))
    assert page.texts("[aria-pressed=true]") == ["Before"]
    assert page.one(".window").rect == window

    page.shown(".step a")[1].click()
    fragment = "#" + page.driver.current_url.partition("#")[2]
    page.open(project.path / "out/report.html", fragment)
    assert (page.texts(".step.current small"), page.screen) == (["4"], "Name?")


def test_the_timeline_by_keyboard_playback_and_mouse(project, page):
    page.of(project, GREETS, exit_code=1)
    slider = page.one(".timeline input")
    page.press(keys.HOME, keys.DOWN)
    screens = set()
    while slider.get_attribute("value") != slider.get_attribute("max"):
        screens.add(page.screen)
        page.press(keys.RIGHT)
    assert "Name? Ada\nWorking" in screens

    page.press(keys.SPACE)
    assert page.all(".playing") and slider.get_attribute("value") != slider.get_attribute("max")
    wait_until(lambda: not page.all(".playing"), "the end of the playback")
    assert slider.get_attribute("value") == slider.get_attribute("max")

    half = slider.rect["width"] // 2
    drag = actions(page.driver).move_to_element_with_offset(slider, half - 7, 0).click_and_hold()
    drag.move_to_element_with_offset(slider, 3 - half, 0).release().perform()
    assert page.one(".step.current code").text.startswith("spawn")


def test_terminals_runs_and_moments(project, page):
    scenario = steps(
        shell("echo first; read x", terminal="one"),
        shell("echo second; read x", terminal="two"),
        "expect: {text: first, terminal: one}",
        "expect: {text: second, terminal: two}",
        shell("seq 500; echo '<b>oh' >&2; mkdir ${env.DECOY}/.app; true", "run", stdout="250"),
        "expect_file: {path: nowhere, text: x, absent: true, timeout: 1ms}",
        isolation="{tolerate: [.app]}",
    )
    page.of(project, scenario)
    assert "nowhere" in page.one(".callout.doubt").text
    page.shown(".step a")[3].click()
    assert (page.texts(".tabs button"), page.screen) == (["one", "two"], "second")
    page.one(".tabs button").click()
    assert page.screen == "first"

    page.shown(".step a")[4].click()
    out, errors = page.texts(".output pre")
    assert out.split() == [str(number) for number in range(1, 501)] and errors.startswith("<b>oh")
    assert page.texts(".output mark") == ["250"]
    order = [each.get_attribute("class").split()[:2] for each in page.all(".steps li")[4:]]
    assert order == [["step", "passed"], ["moment", "denied"], ["step", "passed"], ["moment", "doubt"]]


def test_expected_stands_beside_actual(project, page):
    run = shell(r"printf 'Pen 2\nTotal 13 EUR\n'", "run", stdout={"equals": "Pen 2\nInk 1\nTotal 12 EUR"})
    page.of(project, steps(run), exit_code=1)
    assert (page.texts("del"), page.texts("ins")) == (["Ink 1", "12"], ["13"])
    removed, added = page.shown("del")[1].rect, page.one("ins").rect
    assert removed["y"] == added["y"] and removed["x"] < added["x"]


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 1031), ("light", 360)])
def test_the_page_fits_and_coloured_rows_touch(project, page, scheme, width):
    page.look_like(scheme, width)
    page.of(project, steps(shell(r"printf '\033[44m日本x\n    x\n✓   x'"), "expect: never"), exit_code=1)
    script = page.driver.execute_script
    assert script("return document.documentElement.scrollWidth") <= width
    paper = page.one("body").value_of_css_property("background-color")
    assert (int(paper[5:].partition(",")[0]) < 50) == (scheme == "dark")
    boxes = script(
        "return [...arguments[0]].map(each => each.getBoundingClientRect())", page.shown(".screen div > [style]")
    )
    assert [box["bottom"] for box in boxes[:-1]] == [box["top"] for box in boxes[1:]] and len(boxes) == 3
    assert max(box["right"] for box in boxes) - min(box["right"] for box in boxes) < 1
    steps_box, stage = page.one(".steps").rect, page.one(".stage").rect
    assert (steps_box["y"] == stage["y"]) == (width > 800)


def test_without_scripts_a_failure_still_shows_its_steps_and_screen(project, page):
    page.driver.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": True})
    try:
        page.of(project, GREETS, exit_code=1)
        assert (page.screen, len(page.shown(".step"))) == ("Name? Ada\nHello Ada", 6)
    finally:
        page.driver.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": False})


def test_stub_calls_and_requests_stand_below_their_steps(project, page):
    request = "import urllib.request as r; r.urlopen('http://127.0.0.1:${port.api}/a?b=1', b'<hi>')"
    serve = "serve: {port: '${port.api}', routes: {POST /a: ok}}"
    page.of(project, steps(serve, "run: git push", python(request, "run"), stubs="{git: {stdout: done}}"))
    page.one("summary").click()
    wait_until(lambda: page.all(".stage"), "the viewer")
    _, _, call, _, served = [" ".join(text.split()) for text in page.texts(".steps li")]
    assert (call, served) == ("call git push", "request POST /a?b=1 → 200 <hi>")
    page.one(".moment button").click()
    assert page.texts(".step.current small") == ["4"] and page.texts(".output pre") == ["done"]
