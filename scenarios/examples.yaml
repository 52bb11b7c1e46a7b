name: The examples in a Markdown page
platforms: [linux, macos]
steps:
  - try_examples: examples.md
  - expect_file: {path: notes/todo.txt, text: bread}
