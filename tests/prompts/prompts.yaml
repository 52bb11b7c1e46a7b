# Prompt libraries that lose early input, driven with no check before any of it.
# They need "npm install" in this folder, and a python3 on PATH that has questionary.
name: Ink takes Enter for a key, not for a paste
steps:
  - spawn: node ${here}/ink.mjs
  - write_line: Alice
  - expect: Welcome, Alice!
---
name: Inquirer
steps:
  - spawn: node ${here}/inquirer.mjs
  - write_line: Alice
  - press: [down, down, enter]
  - write_line: sesame
  - write_line: n
  - expect: got Alice blue 6 false
---
name: clack
steps:
  - spawn: node ${here}/clack.mjs
  - write_line: Alice
  - press: [down, down, enter]
  - press: n
  - expect: got Alice blue false
---
name: questionary
steps:
  - spawn: python3 ${here}/ask.py
  - write_line: Alice
  - press: [down, down, enter]
  - write_line: sesame
  - press: n
  - expect: got Alice blue 6 False
