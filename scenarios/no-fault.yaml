# A finding of "mockrun fuzz" ends in this step.
name: Odd input neither crashes nor hangs the program
steps:
  - spawn: mock echo
  - write_line: "-1"
  - expect: "-1"
  - resize: 2x1
  - expect_no_fault
