name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - name: Keep line endings as they are committed
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: pip install ".[test]"
      # Ubuntu 24.04 restricts them, and the runner's Chromium then stops with "No usable sandbox".
      # See https://github.com/actions/runner-images/issues/12096. The tests of the network need them too.
      - name: Allow user namespaces
        if: runner.os == 'Linux'
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Test, with the programs that the tests drive
        if: runner.os == 'Linux'
        run: .ci/run
      - if: runner.os != 'Linux'
        run: python -m pytest
      - if: ${{ !cancelled() }}
        run: mockrun scenarios/*.yaml
