"""`mockrun review`: bringing checks up to date after a program has changed on purpose."""
