timeout: 30s
never: [sesame]
