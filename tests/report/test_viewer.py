"""The trace viewer of the HTML report, in Chromium."""

import pytest

from mockrun.model import events
from mockrun.model.problem import Compared, Location
from mockrun.model.result import Failure, ScenarioResult, StepResult
from mockrun.model.scenario import Size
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
    assert not page.all("#blocked")
    window = page.one(".window").size

    page.one(".step.current a").click()
    page.press(keys.UP)
    assert page.screen == "Name? Ada\nHello Ada"
    assert (cell_of(page, "mark"), cell_of(page, ".cursor")) == ((1, 0, 9), (2, 0, 1))
    page.press(keys.UP)
    assert (page.screen, page.all(".screen mark")) == ("Name? Ada\nHello Ada", [])
    assert page.texts(".sent button") == ['"Ada" enter']
    page.press("b")
    assert (page.screen, page.all(".screen mark"), cell_of(page, ".cursor")) == ("Name?", [], (0, 6, 1))
    assert page.texts(".sides [aria-pressed=true]") == ["Before"]
    assert page.one(".window").size == window

    page.shown(".step a")[1].click()
    page.open(project.path / "out/report.html", f"#{page.fragment}")
    assert (page.texts(".step.current small"), page.screen) == (["4"], "Name?")

    page.open(project.path / "out/report.html", "#scenario-1-step-6")
    assert page.texts(".step.current code") == ["kill"] and not page.shown(".screen")
    assert "never ran" in page.one(".window").text
    page.open(project.path / "out/report.html", "#scenario-1-step-7")
    assert "step that is not on this page" in page.one("#lost").text


def test_the_timeline_by_keyboard_playback_and_mouse(project, page):
    page.of(project, GREETS, exit_code=1)
    slider = page.one(".timeline input")
    page.one(".step a").click()
    screens = set()
    while slider.get_attribute("value") != slider.get_attribute("max"):
        screens.add(page.screen)
        page.press(keys.RIGHT)
    assert "Name? Ada\nWorking" in screens and page.fragment == "scenario-1-step-5"

    page.press("p")
    assert page.all(".playing") and slider.get_attribute("value") != slider.get_attribute("max")
    wait_until(lambda: not page.all(".playing"), "the end of the playback")
    assert slider.get_attribute("value") == slider.get_attribute("max")

    half = slider.rect["width"] // 2
    drag = actions(page.driver).move_to_element_with_offset(slider, half - 7, 0).click_and_hold()
    drag.move_to_element_with_offset(slider, 3 - half, 0).release().perform()
    assert page.one(".step.current code").text.startswith("spawn") and page.fragment == "scenario-1-step-1"


def test_by_keyboard_alone(project, page):
    page.of(project, "---\n".join([GREETS] * 3), exit_code=1)
    script = page.driver.execute_script
    for key in (keys.DOWN, keys.SPACE, keys.END):
        script("scrollTo(0, 0)")
        page.press(key)
        wait_until(lambda: script("return scrollY"), "the page scrolling")
    assert not page.fragment and not page.all(".playing")

    reached = []
    while len(reached) < 40 and "Fit" not in reached:
        page.press(keys.TAB)
        focused = page.driver.switch_to.active_element
        assert focused.value_of_css_property("outline-style") == "solid", focused.accessible_name
        reached.append(focused.accessible_name)
        if "Goodbye" in focused.text and focused.get_attribute("aria-current"):
            page.press(keys.UP, keys.UP, keys.UP)
            assert (page.screen, page.fragment) == ("Name?", "scenario-1-step-2")
    assert {"Filter", "3 failed", "Before", "Screen", "Play or pause", "Timeline", "Fit"} < set(reached)
    assert page.fragment == "scenario-1-step-2"


@pytest.mark.needs("whiptail")
def test_what_was_pressed_what_appeared_and_which_character_was_wrong(project, page):
    menu = "whiptail --menu 'Pick а size' 12 40 3 small 1 medium 2 large 3"  # with a Cyrillic a
    lines = [shell(menu), "press: [down, down]", "expect_screen: {text: Pick a size, timeout: 500ms}"]
    page.of(project, steps(*lines), exit_code=1)
    assert (page.texts("del"), page.texts("ins")) == (["a"], ["а"])
    assert "cyrillic small letter a" in page.one(".note").text
    row, column, width = cell_of(page, "mark.wrong")
    assert page.screen.split("\n")[row][column : column + width] == "а"

    def chosen():
        return page.one(".screen [style*='background:#cd0000']").text.split()[0]

    page.shown(".step a")[1].click()
    assert (page.texts(".sent button"), chosen()) == (["down", "down"], "large")
    page.one(".sent button").click()
    assert chosen() == "medium"
    page.press("b")
    assert chosen() == "small"


def test_terminals_runs_and_moments(project, page):
    scenario = steps(
        shell("echo first; read x", terminal="one"),
        shell("echo second; read x", terminal="two"),
        "expect: {text: first, terminal: one}",
        "expect: {text: second, terminal: two}",
        shell("seq 500; echo '<b>oh' >&2; mkdir ${env.DECOY}/.app; true", "run", stdout="250"),
        "expect_file: {path: nowhere, text: x, absent: true, timeout: 1ms}",
        isolation="{tolerate: [.app]}",
        strict="false",
    )
    page.of(project, scenario)
    assert "nowhere" in page.one(".callout.doubt").text
    page.shown(".step a")[3].click()
    assert (page.texts(".tabs button"), page.screen) == (["one", "two"], "second")
    page.one(".tabs button").click()
    assert page.screen == "first"

    page.shown(".step a")[4].click()
    errors, out = sorted(page.texts(".output pre"), key=len)
    assert out.split() == [str(number) for number in range(1, 501)] and errors.startswith("<b>oh")
    assert page.texts(".output mark") == ["250"]
    assert [each.get_attribute("data-kind") for each in page.all(".steps li")[4:]] == [None, "denied", None, "doubt"]


def failed_with(compared):
    return ScenarioResult("a", "a.yaml", "failed", failure=Failure(Location("a.yaml", 2), "No.", compared=compared))


# Whether the element is what one sees at its own middle.
IS_IN_VIEW = """const box = arguments[0].getBoundingClientRect();
return arguments[0].contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2))"""


@pytest.mark.parametrize("width", [1280, 360])
@pytest.mark.parametrize("columns", [80, 5000])
def test_both_sides_of_the_first_difference_are_in_view(project, page, width, columns):
    page.look_like("light", width)
    same = "".join(f"{number}\n" for number in range(1, 20))
    texts = [f"{same}{'<' * (columns - 2)}1{digit}\n{same}" for digit in "23"]
    page.of_results(project, failed_with(Compared(*texts, first_lines=(61, 1))))
    removed, added = page.one("del"), page.one("ins")
    assert (removed.text, added.text, removed.rect["x"]) == ("2", "3", added.rect["x"])
    assert page.driver.execute_script(IS_IN_VIEW, removed) and page.driver.execute_script(IS_IN_VIEW, added)
    assert [page.one(f".lines .{side} .gutter").text for side in ("expected", "actual")] == ["80", "20"]


def test_styles_are_drawn_in_their_colours(project, page):
    texts = [f"Error\n\n--- styles ---\n1: [bold {colour}]Error[/]\n" for colour in ("red", "green")]
    page.of_results(project, failed_with(Compared(*texts)))
    colours = [page.one(f"{tag} span").value_of_css_property("color") for tag in ("del", "ins")]
    assert colours == ["rgba(205, 0, 0, 1)", "rgba(0, 205, 0, 1)"] and "[" not in page.one(".lines").text


# The page's own texts that are under 12 px, or have less contrast than WCAG AA asks for.
HARD_TO_READ = """
const pixel = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
function luminance(colours) {
  for (const colour of ["white", ...colours]) { pixel.fillStyle = colour; pixel.fillRect(0, 0, 1, 1); }
  const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
  const [red, green, blue] = [...pixel.getImageData(0, 0, 1, 1).data].map((value) => linear(value / 255));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
}
return [...document.body.querySelectorAll("*")].filter((element) => {
  if (!element.checkVisibility() || ![...element.childNodes].some((node) => node.data?.trim())) return false;
  const style = getComputedStyle(element);
  const papers = [];
  for (let each = element; each; each = each.parentElement) papers.unshift(getComputedStyle(each).backgroundColor);
  const ratio = luminance([...papers, style.color]) / luminance(papers);
  return parseFloat(style.fontSize) < 12 || Math.max(ratio, 1 / ratio) < 4.5;
}).map((element) => element.outerHTML.slice(0, 80));
"""


def dialogue():
    """A program on pipes that lasts for three steps. One of its descendants crashes after the last."""
    parts = (events.Part("Request body", '{\n  "a": "<b>"\n}'), events.Part("Response headers", "Server: x"))
    failure = Failure(
        Location("a.yaml", 2), "worker crashed with SEGV.", "A hint.", compared=Compared("a b\nc", "a\xa0b\nc")
    )
    log = [
        events.StepBegan(1, 0, "spawn: lsp"),
        events.ProgramStarted(1, 1, "lsp", None),
        events.StepEnded(1, 0, True, 1),
    ]
    log += [events.StepBegan(2, 1, "write_line: ping"), events.Input(2, 1, b"ping\n"), events.StepEnded(2, 1, True, 1)]
    log += [
        events.StepBegan(3, 2, "expect: pong", "output"),
        events.Exchange(3, "request", "POST /a", "200", parts=parts),
    ]
    log += [
        events.OutputRead(3, 1, "stdout", b"pong\n"),
        events.OutputRead(3, 1, "stderr", b"slow\n"),
        events.Matched(3, "pong"),
    ]
    log += [
        events.StepEnded(3, 2, True, 1),
        events.StepBegan(4, 3, "spawn: app"),
        events.ProgramStarted(4, 2, "app", Size(80, 24)),
    ]
    log += [events.OutputRead(4, 2, "terminal", b"ready"), events.StepEnded(4, 3, True, 2)]
    log += [events.Denied(5, "tolerated", "read", "/a", "app"), events.Failed(5, "failed", failure, "steps", program=1)]
    done = tuple(StepResult("step", line, "passed") for line in range(2, 6))
    return ScenarioResult("a", "a.yaml", "failed", failure=failure, steps=done, events=tuple(log))


def test_a_dialogue_over_pipes_an_exchange_and_a_late_failure(project, page):
    page.of_results(project, dialogue())
    assert "crashed" in page.one(".moment.current").text and page.texts(".tabs [aria-pressed=true]") == ["lsp"]
    page.one(".step a").click()
    assert page.texts(".output pre") == []
    page.press(keys.DOWN)
    assert page.texts(".output pre") == ["ping", "pong", "slow"]
    assert page.texts(".output .pipe") == ["STDIN", "STDOUT", "STDERR"]
    page.press(keys.DOWN)
    assert page.texts(".output pre") == ["ping"]
    exchange = 'request\nPOST /a → 200\nRequest body\n{\n  "a": "<b>"\n}\nResponse headers\nServer: x'
    assert page.one(".moment.current").text == exchange


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [1280, 360])
def test_all_text_is_easy_to_read(project, page, scheme, width):
    page.look_like(scheme, width)
    others = [ScenarioResult("b", "b.yaml", status) for status in ("passed", "flaky", "skipped", "unsafe")]
    page.of_results(project, dialogue(), *others)
    for item in page.shown(".steps li > :first-child, button[value=failed]"):
        item.click()
        assert page.driver.execute_script(HARD_TO_READ) == []
    assert page.driver.execute_script("return document.documentElement.scrollWidth") <= width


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
        assert "Scripts are blocked" in page.one("#blocked").text and not page.shown("#search")
    finally:
        page.driver.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": False})


def test_a_call_and_a_request_are_shown_whole(project, page):
    request = r"import urllib.request as r; r.urlopen('http://127.0.0.1:${port.api}/a?b=1', b'<one>\ntwo')"
    serve = "serve: {port: '${port.api}', routes: {POST /a: {body: stored, headers: {X-Id: seven}}}}"
    stubs = "{git: {stdout: pushed, stderr: slowly, exit: 3}}"
    page.of(project, steps(serve, "run: {command: git push, exit: 3}", python(request, "run"), stubs=stubs))
    page.one("summary").click()
    wait_until(lambda: page.all(".stage"), "the viewer")
    assert page.fragment == "scenario-1"
    wanted = {
        "call": ["git push", "3", "pushed", "slowly"],
        "request": ["POST /a?b=1", "200", "<one>\ntwo", "seven", "stored"],
    }
    for kind, texts in wanted.items():
        page.one(f"[data-kind={kind}] button").click()
        assert [text for text in texts if text not in page.one(".moment.current").text] == []
