# Right scenarios, in which only tests/outsider.py can wake the program.
name: An outside cause
isolation: {read: ["${env.OUTSIDE}"]}
cases:
  - {way: tcp, act: connect, target: "${port.app}"}
  - {way: udp, act: send_a_datagram, target: "${port.app}"}
  - {way: signal_from_a_socket, act: connect, target: "${port.app}"}
  - {way: unix_socket, act: connect_by_path, target: app.sock}
  - {way: named_pipe, act: write, target: pipe}
  - {way: opening_a_named_pipe, act: write, target: pipe}
  - {way: inotify, act: write, target: "${env.OUTSIDE}/log"}
  - {way: dnotify, act: write, target: "${env.OUTSIDE}/log"}
  - {way: semaphore, act: post, target: "mockrun-late-{pid}"}
  - {way: message_queue, act: send_a_message, target: "mockrun-late-{pid}"}
  - {way: pause, act: send_a_signal, target: it}
steps:
  - spawn: [python3, "${here}/sleeper.py", "${way}", outsider, "${act}", "${target}"]
  - expect: woke
---
name: A lock that another holds
isolation: {read: ["${env.OUTSIDE}"]}
steps:
  - spawn: [python3, "${here}/sleeper.py", lock, "${env.OUTSIDE}/lock"]
  - expect: woke
---
name: A file that another writes
isolation: {read: ["${env.OUTSIDE}"]}
steps:
  - spawn: [python3, "${here}/sleeper.py", listen, outsider, write, "${env.OUTSIDE}/{pid}"]
  - expect_file: ${env.OUTSIDE}/${pid}
---
name: A signal from another, who shares a folder with the program
isolation: {write: ["${env.OUTSIDE}"]}
steps:
  - spawn: [python3, "${here}/sleeper.py", listen, outsider, send_a_signal, it]
  - expect: woke
