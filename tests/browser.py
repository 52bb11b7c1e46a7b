"""The HTML report in a real browser."""

import os
import shutil

import pytest

from mockrun.model.result import RunResult
from mockrun.report.page import render


class Page:
    """The HTML report, in a browser."""

    def __init__(self, driver):
        self.driver = driver

    def of(self, project, scenarios, *arguments, exit_code=0):
        project.write("suite.yaml", scenarios)
        done = project.mockrun("suite.yaml", "--html", "out/report.html", *arguments)
        assert done.returncode == exit_code, done.stdout
        self.open(project.path / "out/report.html")

    def of_results(self, project, *results):
        self.open(project.write("out/report.html", render(RunResult(results)).encode()))

    def open(self, path, fragment=""):
        self.driver.get("about:blank")
        self.driver.get(path.as_uri() + fragment)

    def look_like(self, scheme, width):
        metrics = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def shown(self, selector):
        return [each for each in self.all(selector) if each.is_displayed()]

    def one(self, selector):
        return self.shown(selector)[0]

    def texts(self, selector):
        return [each.text for each in self.shown(selector)]

    @property
    def screen(self):
        rows = self.one(".screen").find_elements("css selector", "div")
        return "\n".join(row.get_attribute("textContent") for row in rows).rstrip()

    def press(self, *keys):
        """As a keyboard does: each goes to whatever has the focus by then."""
        from selenium.webdriver import ActionChains

        ActionChains(self.driver).send_keys(*keys).perform()

    @property
    def fragment(self):
        return self.driver.current_url.partition("#")[2]


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    webdriver = pytest.importorskip("selenium.webdriver")
    home = tmp_path_factory.mktemp("browser")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    offline = ("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic")
    for argument in ("--headless=new", "--no-first-run", "--disable-gpu", "--disable-dev-shm-usage", *offline):
        options.add_argument(argument)
    options.add_argument(f"--user-data-dir={home / 'profile'}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    environment = {"HOME": str(home), "PATH": os.environ["PATH"]}
    service = webdriver.ChromeService(shutil.which("chromedriver"), env=environment)
    with webdriver.Chrome(options=options, service=service) as driver:
        yield driver


@pytest.fixture
def page(browser):
    opened = Page(browser)
    opened.look_like("light", 1280)
    yield opened
    assert browser.get_log("browser") == [], "the page raised an error, or asked for something"
