# Steps that several scenarios share live in a file whose name starts with _.
name: Shared steps are included with their own values
steps:
  - spawn: mock echo
  - include: {file: _greet.yaml, vars: {who: Alice}}
  - include: {file: _greet.yaml, vars: {who: Zoë}}
