strict: true
timeout: 30s
never: [sesame]
