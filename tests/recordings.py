"""Recording, and ten real programs: how a person uses each, and what makes it give a wrong value or print more.

The tests record a few. To record all, replay each 20 times and try each fault, see
tests/benchmarks/recorded.py.
"""

import json
import shutil
from collections.abc import Callable
from typing import NamedTuple

import yaml

INVOICE = """
    import datetime, os, time
    customer = input("Customer: ")
    print(f"\\nInvoice {os.getpid()} of {datetime.date.today()} for {customer}")
    print("-" * 28)
    items = [("Tea", 2, 3.5), ("Cake", 1, 4.25), ("Jam", 3, 2.0)]
    items += [("Bread", 1, 2.75), ("Milk", 2, 1.1), ("Eggs", 6, 0.3)]
    for name, count, price in items:
        print(f"{name:<12}{count:>4}{count * price:>12.2f}")
    print("-" * 28)
    print(f"Total {sum(count * price for _, count, price in items):.2f}")
    print("Due by 2031-03-01")
    print(f"Made in {time.process_time() * 1000:.0f} ms")
    print("Thank you")
"""
WIZARD = """
    name=$(TOOL --title Setup --inputbox "Your name" 8 40 3>&1 1>&2 2>&3)
    plan=$(TOOL --title Setup --menu "Choose a plan" 12 40 3 \\
      free "No cost" team "Ten seats" firm "Any size" 3>&1 1>&2 2>&3)
    TOOL --title Summary --msgbox "Name: $name\\nPlan: $plan\\nSeats: 10" 10 40
    printf 'name=%s\\nplan=%s\\n' "$name" "$plan" > settings.ini
"""


class Case(NamedTuple):
    program: str
    command: list[str]
    use: Callable
    files: dict[str, str] = {}  # noqa: RUF012 (a default of a tuple's field)
    # Each is a file, a text in it, and its wrong replacement.
    wrongs: tuple[tuple[str, str, str], ...] = ()
    additions: tuple[tuple[str, str, str], ...] = ()  # the same, for output that is added or moved


def _use_wizard(hand):
    hand.see("Your name").type("Ada").see("Ada").send("\r").see("Any size")
    hand.type("t").send("\r").see("Seats").send("\r")


def _wizard(tool):
    wrongs = (("Seats: 10", "Seats: 100"), ("Plan: $plan", "Plan: free"), ("plan=%s", "plan=%ss"))
    files = {"wizard.sh": WIZARD.replace("TOOL", tool)}
    additions = (
        ('"Any size"', '"Any size" trial "One month"'),
        ("Seats: 10", "Seats: 10\\nNot paid"),
        ("Choose a", "Do not Choose a"),
        ("settings.ini", "settings.ini; save-log; true"),
        ('free "No cost" team "Ten seats"', 'team "Ten seats" free "No cost"'),
    )
    faults = (tuple(("wizard.sh", *each) for each in kind) for kind in (wrongs, additions))
    return Case(tool, ["sh", "wizard.sh"], _use_wizard, files, *faults)


def _around(file, program):
    """A warning before the program, and a missing command or a traceback after it."""
    return (
        (file, f"{program} ", f"echo 'Warning: no settings' >&2; {program} "),
        (file, "\n", "; save-log; true\n"),
        (file, "\n", "; python -c 1/0; true\n"),
    )


def _wrapped(program, arguments, use, wrongs, files=None):
    """The real program, behind a script in which a wrong value can be put."""
    script = f'{program} {arguments} "$@"\n'
    return Case(
        program, ["sh", "start.sh"], use, {"start.sh": script, **(files or {})}, wrongs, _around("start.sh", program)
    )


def _use_npm(hand):
    hand.see("package name:").type("shop").send("\r")
    answers = {"version:": "", "description:": "Sells tea", "entry point:": "", "test command:": ""}
    answers |= {"git repository:": "", "keywords:": "tea", "author:": "Ada", "license:": "MIT"}
    for prompt, answer in answers.items():
        hand.see(prompt).type(answer).send("\r")
    hand.until(lambda screen: "Is this OK?" in screen or "type: (" in screen)
    if "Is this OK?" not in hand.screen:  # newer versions also ask for the type of module
        hand.send("\r").see("Is this OK?")
    hand.send("\r")


def _use_nano(hand):
    hand.see("first line").see("Exit").type("Dear Ada").send("\r").until(lambda screen: "Ada\nfirst" in screen)
    hand.send("\x0f").see("to Write").send("\r").see("Wrote").send("\x18")


def _use_sqlite(hand):
    hand.prompt("sqlite>").type("create table t(name, age);").send("\r").prompt(";\nsqlite>")
    hand.type("insert into t values ('Ada', 36);").send("\r").prompt("36);\nsqlite>")
    hand.type("select name, age + 6 from t;").send("\r").prompt("42\nsqlite>").type(".quit").send("\r")


def _use_python(hand):
    hand.prompt(">>>").type("price = 6 * factor").send("\r").prompt("factor\n>>>")
    hand.type("price").send("\r").prompt("42\n>>>").send("\x04")


def _use_bash(hand):
    hand.until(lambda screen: screen.endswith(("$", "#"))).type("sort fruit.txt | tee sorted.txt").send("\r")
    hand.until(lambda screen: "pear\n" in screen).type("wc -l < fruit.txt").send("\r")
    hand.until(lambda screen: "3\n" in screen).type("exit").send("\r")


def _use_htop(hand):
    hand.see("F10").see("Tasks").send("\x1bOP").see("CPU usage bar").send("q").see("F10").send("q")


def _after(command):
    return ("start.sh", "\n", f"; {command}\n")


FRUIT = {"fruit.txt": "pear\napple\nbanana\n"}
CASES = {
    "invoice": Case(
        "python",
        ["python", "invoice.py"],
        lambda hand: hand.see("Customer:").type("Ada").send("\r"),
        {"invoice.py": INVOICE},
        (
            ("invoice.py", "Total {", "Total 1{"),
            ("invoice.py", "items):.2f", "items):.3f"),
            ("invoice.py", '"Jam"', '"Ham"'),
            ("invoice.py", "03-01", "03-02"),
            ("invoice.py", "{customer}", "{customer}m"),
        ),
        (
            ("invoice.py", '"Due by', '"Not Due by'),
            ("invoice.py", "Invoice {os.getpid()} of", "Invoice  of"),
            ("invoice.py", "customer = ", "import warnings; warnings.warn('old'); customer = "),
            ("invoice.py", '"Thank you")', '"Thank you"); import atexit; atexit.register(lambda: 1 / 0)'),
            ("invoice.py", '"Thank you")', '"Thank you"); time.sleep(0.5); os.system("save-log")'),
            ("invoice.py", 'print("-" * 28)\nitems', "items"),
        ),
    ),
    "whiptail": _wizard("whiptail"),
    "dialog": _wizard("dialog"),
    "npm": _wrapped(
        "npm",
        "init --no-update-notifier",
        _use_npm,
        (
            _after("rm package.json"),
            _after("sed -i s/1.0.0/1.0.1/ package.json"),
            ("start.sh", "init", "init --init-version 2.0.0"),
        ),
    ),
    "fzf": Case(
        "fzf",
        ["sh", "choose.sh"],
        lambda hand: hand.see("3/3").type("ban").see("1/3").send("\r"),
        {"choose.sh": "printf 'pear\\napple\\nbanana\\n' | fzf | cat\n"},
        (
            ("choose.sh", "| cat", "| sed s/banana/pear/"),
            ("choose.sh", "| cat", "| sed s/^/no/"),
            ("choose.sh", "| cat", "| sed s/$/s/"),
        ),
        (("choose.sh", "| fzf", "| fzf --header Beta"), *_around("choose.sh", "printf")),
    ),
    "nano": Case(
        "nano",
        ["sh", "edit.sh", "letter.txt"],
        _use_nano,
        {"edit.sh": 'nano "$1"\n', "letter.txt": "first line\n"},
        (("edit.sh", "\n", "; sed -i s/Ada/Eve/ letter.txt\n"), ("letter.txt", "line", "lines")),
        (("edit.sh", "nano ", "nano --linenumbers "), *_around("edit.sh", "nano")),
    ),
    "sqlite3": _wrapped(
        "sqlite3",
        "people.db",
        _use_sqlite,
        (("start.sh", "people.db", "-separator , people.db"), _after("sqlite3 people.db 'update t set age = 37'")),
    ),
    "python": Case(
        "python",
        ["python", "-i", "start.py"],
        _use_python,
        {"start.py": "factor = 7\n"},
        (("start.py", "7", "70"), ("start.py", "7", "-7"), ("start.py", "7", "7.0")),
        (("start.py", "7", "7; 1 / 0"), ("start.py", "7", "7; import atexit; _ = atexit.register(print, 'Bye')")),
    ),
    "bash": Case(
        "bash",
        ["bash", "-s", "fruit.txt"],
        _use_bash,
        FRUIT,
        (("fruit.txt", "apple", "aapple"), ("fruit.txt", "pear", "pears")),
        (("fruit.txt", "pear", "Not pear"),),
    ),
    "htop": Case("htop", ["htop"], _use_htop),
}


def record(terminal, *command, **options):
    return terminal("mockrun", "record", "-o", "r.yaml", "--", *command, **options)


def steps(project):
    return yaml.safe_load((project.path / "r.yaml").read_text())["steps"]


def held(hand):
    assert hand.status() == 0 and "The replay held." in hand.screen, hand.screen


def failing_step(project, *arguments):
    (entry,) = project.report("r.yaml", "--timeout", "2s", *arguments)["scenarios"]
    assert entry["status"] == "failed"
    return entry["failure"]["source"].strip()


def record_case(project, terminal, name):
    """Gives the hand, once `mockrun record` has ended."""
    case = CASES[name]
    assert shutil.which(case.program), f"{case.program} is not installed"
    for file, text in case.files.items():
        project.write(file, text)
    hand = record(terminal, *case.command)
    case.use(hand)
    held(hand)
    return hand


def wrongs_that_pass(project, wrongs, *arguments):
    passing = []
    for file, right, wrong in wrongs:
        original = (project.path / file).read_text()
        assert right in original
        (project.path / file).write_text(original.replace(right, wrong))
        # Not `project.report`, which takes the program's traceback for one of mockrun's.
        with project.start("r.yaml", "--format", "json", *arguments) as process:
            (entry,) = json.loads(process.communicate()[0])["scenarios"]
        if entry["status"] != "failed":
            passing.append(f"{wrong}: {entry['status']} {entry['failure']}")
        (project.path / file).write_text(original)
    return passing
