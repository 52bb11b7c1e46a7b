import questionary

name = questionary.text("Name").ask()
colour = questionary.select("Colour", ["red", "green", "blue"]).ask()
key = questionary.password("Key").ask()
sure = questionary.confirm("Sure?").ask()
print("got", name, colour, len(key), sure)
