# Not run by itself: include.yaml uses it.
steps:
  - write_line: Hello, ${who}
  - expect: Hello, ${who}
