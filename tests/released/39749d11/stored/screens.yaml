name: A plain screen
steps:
  - spawn: {shell: 'printf "%s\n\n  世界 é\nstars: ***\n" ${word}'}
  - expect_exit: 0
  - snapshot: plain
---
name: A screen with a mask and the root
steps:
  - spawn: {shell: 'echo ${word} took $$ ms; echo "Saved in $PWD/notes.txt"'}
  - expect_exit: 0
  - snapshot: {name: masked, mask: '\d+ ms'}
---
name: A screen with a secret and stars
secrets: [token]
steps:
  - spawn: {shell: 'echo ${word} ${token} end; echo "Password: ********"; echo "*** Done ***"'}
  - expect_exit: 0
  - snapshot: secret
---
name: Styles and scrollback
secrets: [token]
size: 60x4
steps:
  - spawn: {shell: 'seq 4; printf "\033[7m%s\033[0m \033[1;31m%s\033[0m \033[4m%s ms\033[0m\n" ${word} ${token} $$'}
  - expect_exit: 0
  - snapshot: {name: styles, styles: true, scrollback: true, mask: '\d+ ms'}
---
name: The root in a padded cell
size: 120x6
steps:
  - spawn: {shell: 'printf "| %-90s | %s |\n" "$PWD" ${word}'}
  - expect_exit: 0
  - snapshot: cell
