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
