name: A host is served by its name, over HTTPS
steps:
  - serve:
      host: api.example.test
      routes:
        GET /users: {body: [{name: Ada, age: 36}]}
        GET /users?page=2: {body: []}
        GET /news: {stream: ["data: one\n\n", {wait: 10ms}, "data: two\n\n"]}
  - request:
      url: https://api.example.test/users
      body: {json: "[0].age", equals: 36}
  - request:
      url: https://api.example.test/users?size=5&page=2
      body: {json: $, equals: []}
  - request:
      url: https://api.example.test/news
      headers: {content-type: text/event-stream}
      body: {in_order: [one, two]}
  - expect_request: {host: api.example.test, route: GET /users, count: 2}
