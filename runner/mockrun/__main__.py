from mockrun.cli.main import console

console()
