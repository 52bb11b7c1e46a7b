name: Stopping ends a program, and passes when nothing runs
strict: true
steps:
  - stop
  - spawn: mock sleep 60000
  - check_pid: ${pid}
  - stop
  - check_pid: {pid: "${pid}", is: dead}
  - stop
