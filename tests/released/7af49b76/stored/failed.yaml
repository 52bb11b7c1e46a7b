name: Fails
steps: [run: mock exit 1]
---
steps: [run: mock exit 0]
