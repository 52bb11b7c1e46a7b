name: A stub answers by its rules, and remembers its calls
stubs:
  deploy:
    - {args: {like: "push *"}, exit: 1, stderr: rejected}
    - {args: {regex: 'greet (?P<who>\w+)'}, stdout: "Hello ${who}"}
steps:
  - run: {command: deploy greet Ada, stdout: {equals: Hello Ada}}
  - run: {command: deploy push origin main, exit: 1, stderr: rejected}
  - expect_call: {stub: deploy, args: {equals: push origin main}, count: 1}
  - expect_call: {stub: deploy, argv: [greet, Ada]}
  - expect_call: {stub: deploy, args: reset, count: 0}
