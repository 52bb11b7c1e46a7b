"""The HTML report of 1,000 passes and 10 failures: its size, and how long Chromium takes to open it."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from selenium import webdriver

SCENARIO = """\
matrix: {{number: {numbers}}}
steps:
  - spawn: {{shell: 'seq ${{number}} 1100 | less'}}
  - expect_screen: "${{number}}"
  - press: space
  - press: q
  - expect_exit: {status}
"""

with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    passes = SCENARIO.format(numbers=list(range(1000)), status=0)
    (folder / "a.yaml").write_text(passes + "---\n" + SCENARIO.format(numbers=list(range(10)), status=1))
    subprocess.run([sys.executable, "-m", "mockrun", "a.yaml", "--html", "a.html", "-q"], cwd=folder, check=False)
    page = folder / "a.html"
    options = webdriver.ChromeOptions()
    offline = ("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic")
    for argument in ("--headless=new", "--no-first-run", "--disable-gpu", *offline):
        options.add_argument(argument)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.add_argument(f"--user-data-dir={folder / 'profile'}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        driver.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})
        driver.get(page.as_uri())
        metrics = {
            each["name"]: each["value"] for each in driver.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
        }
        viewers = driver.execute_script("return document.querySelectorAll('.viewer').length")
    print(f"{page.stat().st_size / 1e6:.1f} MB, {viewers} traces, {metrics['TaskDuration']:.2f} s of CPU to open")
