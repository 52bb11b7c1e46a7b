name: A server fails once, then answers
strict: true
cases:
  - {case: unauthorized, status: 401}
  - {case: unavailable, status: 503}
steps:
  - serve:
      port: ${port.api}
      routes:
        POST /login: [{status: "${status}"}, '{"token": "t1"}']
  - run: {command: "mock request ${port.api} POST /login ada", exit: 1, stdout: "${status}"}
  - run:
      command: mock request ${port.api} POST /login?try=2 ada
      stdout: {line: 2, json: token, equals: t1}
  - expect_request: {route: POST /login, body: {equals: ada}, count: 2}
  - expect_request: {route: POST /login, query: try=2, count: 1}
