name: A request uses what the one before it got
vars: {api: "http://127.0.0.1:${port.api}"}
steps:
  - serve:
      port: ${port.api}
      routes:
        POST /users: {status: 201, body: {id: 7}}
        DELETE /users/7: [{drop: true}, {status: 204}]
  - request:
      url: ${api}/users
      send: {name: Ada}
      status: 201
      body: {json: id, save: id}
  - request: {url: "${api}/users/${id}", method: DELETE, retry: true}
  - expect_request: {route: DELETE /users/*, count: 2}
