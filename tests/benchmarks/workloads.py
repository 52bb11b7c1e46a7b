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


def save_as_scenarios(conversations, folder):
    import json

    for number, (script, turns) in enumerate(conversations):
        steps = [f"spawn: {json.dumps(['/bin/sh', '-c', script])}"]
        for line, text in turns:
            steps += [f"write_line: {line}"] * bool(line) + [f"expect: {json.dumps(text)}"]
        if script == GREET:
            steps.append("expect_exit: 3")
        (folder / f"{number}.yaml").write_text("timeout: 120s\nsteps:\n" + "".join(f"  - {step}\n" for step in steps))
