name: One check language for output and files
strict: true
files:
  order.json: '{"id": "x7", "items": [{"name": "Tea", "price": 2.50}, {"name": "Cake"}]}'
steps:
  - name: Read fields from JSON
    run:
      command: mock echo
      stdin: {file: order.json}
      stdout_to: copy.json
      stdout:
        - {json: "items[0].price", number: {at_most: 3}}
        - {json: "items[*]", count: 2}
        - {json: id, save: id}
        - {in_order: [Tea, Cake]}
        - {not: [Error, Warning]}
      stderr: {empty: true}
  - expect_file: {path: copy.json, same_as: order.json, like: '"id": "${id}"*Cake'}
  - run: {command: mock exit 3, exit: nonzero}
---
name: Only the listed files change
strict: true
files:
  out/kept.txt: kept
steps:
  - run: mock pwd out/where.txt
  - expect_changes: {created: [out/where.txt]}
  - expect_folder: {path: out, only: [kept.txt, "w*.txt"], lacks: ["**/*.tmp"], count: 2}
  - run: mock exit 0
  - expect_changes
