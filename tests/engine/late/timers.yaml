# Right scenarios, in which the program only seems to stand still. The tests and the soak both play them.
name: A hidden timer
matrix:
  way:
    - alarm
    - interval_timer
    - timer_of_a_thread_that_has_ended
    - timer_from_before_exec
    - timer_beside_a_cancelled_one
    - timer_that_a_child_does_not_cancel
    - posix_timer
    - timerfd
    - vtime
    - vtime_on_an_inner_terminal
    - socket_timeout
    - timeout_of_a_lock_with_priorities
    - request_to_the_kernel
    - timeout_of_select
    - timer_in_another_thread
    - event_loop
    - daemon
steps:
  - spawn: [python3, "${here}/sleeper.py", "${way}"]
  - expect: woke
---
name: A shell's read with a time limit
steps:
  - spawn: [bash, -c, 'read -t 0.3; echo woke']
  - expect: woke
---
name: A shell that logs out by itself
steps:
  - spawn: {command: bash --norc, env: {TMOUT: 1}}
  - expect_exit
---
name: A job in the background of an idle shell
steps:
  - spawn: bash --norc
  - write_line: (sleep 0.3; echo done >file) &
  - expect_file: {path: file, equals: "done\n"}
---
name: A timer in another terminal
steps:
  - run: mkfifo pipe
  - spawn: {shell: sleep 0.3; echo news >pipe; cat}
  - spawn: cat pipe -
  - expect: news
---
name: A server's late answer
steps:
  - serve: {port: "${port.api}", routes: {GET /: {body: late, delay: 300ms}}}
  - spawn: curl -s http://127.0.0.1:${port.api}/
  - expect: late
---
name: A stub's late answer
stubs: {slow: {shell: sleep 0.3; echo late}}
steps:
  - spawn: {shell: slow; cat}
  - expect: late
---
name: A drawing that is held back until its time runs out
steps:
  - spawn: {shell: 'printf "\033[?2026hlate"; cat'}
  - expect_screen: late
