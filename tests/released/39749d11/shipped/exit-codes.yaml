# A matrix runs the scenario once for each value.
name: The exit status is reported
strict: true
matrix:
  code: [0, 1, 42]
steps:
  - spawn: mock exit ${code}
  - expect_exit: ${code}
  # "run" needs no terminal: it waits for the program, and checks it.
  - run: {command: "mock exit ${code}", exit: "${code}"}
