from .commands import console

console()
