# Each box discards what was typed before it opened. Input waits until the program listens.
name: Two whiptail boxes are answered
strict: true
requires: [whiptail]
platforms: [linux]
steps:
  - spawn:
      shell: |
        name=$(whiptail --inputbox Name 8 40 3>&1 1>&2 2>&3)
        colour=$(whiptail --menu Colour 12 40 3 red 1 green 2 blue 3 3>&1 1>&2 2>&3)
        echo "$name likes $colour"
  - write_line: Alice
  - press: [down, down, enter]
  - expect: Alice likes blue
  - expect_exit: 0
