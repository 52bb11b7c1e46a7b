# Every snapshot holds ${word}, so another word makes each program wrong.
vars: {word: alpha, token: hunter2-secret}
