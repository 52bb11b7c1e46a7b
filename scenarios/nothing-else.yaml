# "expect" passes over other output. These two steps do not, so a new warning fails the scenario.
name: The mock prints this and nothing else
steps:
  - spawn: mock echo
  - write_line: Order 1234 placed
  # The * is a part that may change. With "filled", it may not be missing.
  - expect_next: {like: "Order * placed\n", filled: true}
  - write_line: Thank you
  - expect_next: "Thank you\n"
  - expect_no_more
