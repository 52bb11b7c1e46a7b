# redis-cli drops a line that is typed while it waits for the server.
name: redis-cli gets every line
strict: true
requires: [redis-server, redis-cli]
platforms: [linux]
steps:
  - spawn: redis-server --port 0 --unixsocket redis.sock
  - wait_for: {socket: redis.sock}
  - spawn: redis-cli -s redis.sock
  - write_line: set visits 40
  - write_line: incr visits
  - write_line: incr visits
  - expect: (integer) 42
