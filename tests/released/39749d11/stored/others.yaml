name: Pipes
secrets: [token]
steps:
  - run:
      shell: 'echo ${word} ${token} "***" $$ ms; pwd; echo warning >&2'
      stdout: {snapshot: stdout, mask: '\d+ ms'}
      stderr: {snapshot: stderr}
---
name: A pipe with colours
steps:
  - run:
      shell: 'printf "\033[32m%s\033[0m\n" ${word}'
      stdout: {snapshot: colours}
---
name: A file
secrets: [token]
steps:
  - run: {shell: 'printf "name=%s\r\nkey=%s\r\nhome=%s\r\npid=%s\r\n" ${word} ${token} "$HOME" $$ > app.ini'}
  - expect_file: {path: app.ini, snapshot: file, mask: 'pid=\d+'}
---
name: A folder
secrets: [token]
steps:
  - run: {shell: 'mkdir -p app/src app/empty && cd app && touch src/${word}.py ${token}.key run-$$.log && ln -s src link'}
  - expect_folder: {path: app, snapshot: folder, mask: 'run-\d+'}
