"""The workloads, as conversations that any tool can play. Importing it costs a peer almost nothing."""

GREET = 'printf "name? "; read n; echo "hello $n"; exit 3'
ANSWER = 'echo ready; while read n; do echo "got $n."; done'
POUR = "yes 'the quick brown fox jumps over the lazy dog 0123456789' | head -c {}; echo; echo THE-END; read n"


def greetings(count):
    """A conversation is a shell script and its turns: a line to send, or None, and the text to wait for."""
    return [(GREET, [(None, "name? "), (f"u{number}", f"hello u{number}")]) for number in range(count)]


def round_trips(count):
    return [(ANSWER, [(None, "ready"), *((f"m{number}", f"got m{number}.") for number in range(count))])]


def flood(size):
    return [(POUR.format(size), [(None, "THE-END")])]


WORKLOADS = {
    "200 short scenarios": lambda: greetings(200),
    "1,000 round trips": lambda: round_trips(1000),
    "20 MiB of output": lambda: flood(20 << 20),
    "One scenario": lambda: greetings(1),
}

COMMIT = "git -c user.name=a -c user.email=a@b commit -q"
C_SOURCE = r"#include <stdio.h>\n#include <stdlib.h>\nint main(){}"


def commits(count):
    return f"git init -q r; cd r; for i in $(seq {count}); do echo $i >f$i; git add .; {COMMIT} -m $i; done"


def compilations(count):
    return f"printf '{C_SOURCE}' >a.c; for i in $(seq {count}); do gcc a.c; done"


def tree_copies(count):
    return f"for i in $(seq {count}); do cp -r /usr/include p; grep -rc include p >/dev/null; rm -r p; done"


# Ordinary work for the watcher: a function that gives a shell script, and its usual size.
PROGRAMS = {
    "git commits": (commits, 40),
    "gcc": (compilations, 15),
    "Copy, search and remove a tree": (tree_copies, 1),
}


def save_as_run(script, folder):
    import json

    scenario = {"timeout": "10 minutes", "steps": [{"run": {"shell": script}}]}
    (folder / "a.yaml").write_text(json.dumps(scenario))


def save_as_scenarios(conversations, folder):
    import json

    for number, (script, turns) in enumerate(conversations):
        steps = [f"spawn: {json.dumps(['/bin/sh', '-c', script])}"]
        for line, text in turns:
            steps += [f"write_line: {line}"] * bool(line) + [f"expect: {json.dumps(text)}"]
        if script == GREET:
            steps.append("expect_exit: 3")
        (folder / f"{number}.yaml").write_text("timeout: 120s\nsteps:\n" + "".join(f"  - {step}\n" for step in steps))
