"""A value is text wherever it stands in a script, and a script stops at its first failing line."""

import json
import random
import shutil
import subprocess

import pytest

from mockrun import InvalidScenarios, parse_scenarios
from mockrun.language import cmd
from mockrun.language.commands import read_command, read_shell
from mockrun.model.problem import BadValue
from support import said, shell, steps

VALUES = [
    *("", "O'Brien", "two  words", "pa$sword", "*", "~", "-n", "é日本", "a\\", "\\n", "#x", "${v}", "\tx"),
    *("$(touch made)", "`touch made`", '"; touch made; "', "'; touch made; '", "a\nEND\n_END_\ntouch made\nb"),
]
# A script, and what it prints, with @ for the value.
PLACES = {
    "printf '<%s>' ${v}": "<@>",
    "printf '<%s>' a${v}b${v} $#": "<a@b@><0>",
    'printf "<%s>" "it\'s ${v}"': "<it's @>",
    "printf '<%s>' 'a \"${v}\" $x'": '<a "@" $x>',
    r"""printf '<%s>' \' ${v} \" "\"${v}" '\' ${v}""": '<\'><@><"><"@><\\><@>',
    r"""printf '<%s>' \${v} "\${v}" '\${v}' \\${v}""": r"<@><\@><\@><\@>",
    "x=${v}; printf '<%s>' \"$x${v}\"": "<@@>",
    "printf %s \"$(printf '<%s>' ${v} \"${v}\" '${v}')${v}\"": "<@><@><@>@",
    "printf %s \"$( (printf '<%s>' ${v}); printf %s ')' ${v})${v}\"": "<@>)@@",
    "printf %s \"`printf '<%s>' ${v} \\\"${v}\\\" '${v}'`${v}\"": "<@><@><@>@",
    'x=`y=\\`printf \'<%s>\' ${v}\\`; printf %s "$y" ${v}`; printf %s "$x"': "<@>@",
    "cat <<END\n'${v}' \"${v}\" $(printf '<%s>' ${v})\nEND\nprintf %s ${v}": "'@' \"@\" <@>\n@",
    "cat <<'END'\n${v} $x `a` \\${v} $${y} \\\n_END_\nEND\nprintf %s ${v}": "@ $x `a` \\@ ${y} \\\n_END_\n@",
    'cat <<-"THE END"; cat << \\B\n\t${v}$x\n\tTHE END\n${v}\nB': "@$x\n@\n",
    "cat <<'END'\nit's $x\nEND\nprintf %s ${v}": "it's $x\n@",
    "x=$(cat <<'END'\n<${v}>\nEND\n); printf %s \"$x\"": "<@>",
    "case other in ${v}) echo wrong;; esac; case ${v} in ${v}) echo same;; esac": "same\n",
    "printf %s \"$(case a in (b) ;; a) printf '<%s>' ${v};; esac)${v}\"": "<@>@",
    'printf %s "$(echo case)${v}"': "case@",
    "# it's ${v}\nprintf '<%s>' a#${v} # \"${v}\nprintf '<%s>' ${v}": "<a#@><@>",
    "printf '<%s>' $${no:-${v}} \"$${no:-${v}}\" $${no:-'${v}'}": "<@><@><@>",
    "x=${v}end; printf '<%s>' \"$${x#${v}}\"": "<end>",
    "printf '<%s>' $((1 << (2))) ${v} $(($(printf %s ${v} | wc -c) * 0))": "<4><@><0>",
    "f() { printf '<%s>' \"$1\" ${v}; }; set -- a; f b": "<b><@>",
    "set -a; : ${v}; env | grep -c ^_mockrun_ || :": "0\n",
}


def printed(script, folder, program="/bin/sh", **values):
    argv = read_shell(script, values).argv
    done = subprocess.run(argv, executable=shutil.which(program), cwd=folder, capture_output=True, input=b"")
    assert not list(folder.iterdir()), "a value was run"
    return done.stdout.decode()


@pytest.mark.posix
@pytest.mark.parametrize("program", ["/bin/sh", pytest.param("bash", marks=pytest.mark.needs("bash"))])
@pytest.mark.parametrize("script", PLACES)
def test_a_value_is_text_in_every_place(tmp_path, script, program):
    for value in VALUES:
        assert printed(script, tmp_path, program, v=value) == PLACES[script].replace("@", value)


@pytest.mark.posix
def test_no_script_however_odd_holds_a_value():
    pieces = [*"'\"`\\()#\n }", "$(", "$((", "$${", "${v}", "<<E ", "<<'E' ", "\nE\n", "case ", "esac"]
    chance = random.Random(1)
    for _ in range(3000):
        script = "".join(chance.choices(pieces, k=12))
        assert "12345" not in read_shell(script, {"v": "12345"}).argv[2]


def test_a_value_is_one_word_of_a_command():
    for value in VALUES:
        assert read_command("a ${v} '${v}' \"${v}\"", {"v": value}).argv == ("a", value, value, value)


@pytest.mark.posix
def test_arithmetic_takes_only_numbers(tmp_path):
    assert printed("echo $((${a} * (${b} + ${c})))", tmp_path, a="-2", b="0x10", c="1 + 1") == "-36\n"
    for value in ("a[$(touch made)]", "x=1", "", "1.5"):
        with pytest.raises(BadValue, match="not a whole number"):
            read_shell("echo $((1 + ($${x:-${v}})))", {"v": value})


@pytest.mark.posix
def test_steps_and_stubs_get_values_as_text(play):
    stubs = {"tool": {"shell": 'printf \'<%s>\' "$0" ${v} "$@"\nfalse\necho on'}}
    lines = [
        shell("printf %s ${v}", "run", stdout={"exactly": "${v}"}),
        'run: {command: tool a b, exit: 1, stdout: {exactly: "<tool><${v}><a><b>"}}',
        shell("echo ${v}; read x"),
        "expect: ${v}",
        "expect_folder: {path: ., lacks: made}",
    ]
    play(steps(*lines, vars=json.dumps({"v": "it's  $(touch made)"}), stubs=json.dumps(stubs)))


@pytest.mark.posix
def test_a_large_value(play):
    save = shell("seq 100000", "run", stdout={"save": "v"})
    count = "printf '%s\\n' ${v} | wc -l"
    lines = [save, shell(count, "run", stdout="100000"), "run: {command: tool, stdout: '100000'}"]
    play(steps(*lines, stubs=json.dumps({"tool": {"shell": count}})))
    with pytest.raises(BadValue, match="limit of"):
        read_shell("echo ${v}", {"v": "x" * (2 << 20)})


@pytest.mark.posix
def test_a_report_shows_the_command_as_it_reads():
    assert str(read_shell("echo ${v} | wc\ntrue", {"v": "Ada"})) == "echo Ada | wc\ntrue"


@pytest.mark.posix
def test_only_several_written_lines_stop_at_a_failure(tmp_path):
    assert printed("echo a\nfalse\necho b", tmp_path) == "a\n"
    assert printed("false; echo ${v}\n", tmp_path, v="a\nb") == "a\nb\n"


@pytest.mark.posix
@pytest.mark.parametrize(
    "script",
    ["! a\nb", "a\n  ! b | c # why\n\nd", "! a && b\nc", "for x in 1 2; do\n  ! a\ndone", "! a <<E\n||\nE\nb"],
)
def test_a_negation_that_cannot_stop_the_script_is_invalid(script):
    for text in (steps(shell(script, "run")), steps("run: a", stubs=json.dumps({"a": {"shell": script}}))):
        with pytest.raises(InvalidScenarios, match=r"\|\| exit 1"):
            parse_scenarios(text)


@pytest.mark.posix
@pytest.mark.parametrize(
    "script",
    [
        "a\n! b\n# the end\n\n",
        "a\n! b \\\n  c |\n  d <<E\ne\nE\n",
        "! a || exit 1\nb",
        "if\n  ! a\nthen b; fi\nc",
        "cat <<E\n! a\nE\nb",
        "echo 'a\n! b'\nc",
        "find . \\\n  ! -name a\nb",
    ],
)
def test_other_negations_are_left_alone(script):
    assert parse_scenarios(steps(shell(script, "run")))


@pytest.mark.parametrize(
    ("line", "value", "wanted"),
    [
        ("app @", r"C:\O'Brien~1", r"app C:\O'Brien~1"),
        ("app @ @", "a&b", 'app "a&b" "a&b"'),
        ("app @", "", 'app ""'),
        ('app "x @" ^" ^@', "a|b", 'app "x a|b" ^" "a|b"'),
        ('app @ "@"', "a b\\", r'app "a b\\" "a b\\"'),
    ],
)
def test_cmd_gets_a_value_as_one_word(line, value, wanted):
    assert cmd.with_values(line.replace("@", "\0"), ["v"] * line.count("@"), {"v": value}) == wanted


@pytest.mark.parametrize("value", ['a"b', "%PATH%", "a\nb", "x" * 9000], ids=["quote", "percent", "line", "long"])
def test_a_value_that_cmd_cannot_carry_is_refused(value):
    with pytest.raises(BadValue, match=r"cannot be given the value of \$\{v\}"):
        cmd.with_values("app \0", ["v"], {"v": value})


@pytest.mark.posix
def test_a_failure_says_how_to_run_a_value(play):
    top = {"vars": "{flags: -n hello}"}
    assert "eval" in said(play(steps(shell("echo ${flags}", "run", stdout={"exactly": "hello"}), **top), "failed"))
    assert "eval" not in said(play(steps(shell('echo "${flags}"', "run", stdout="bye"), **top), "failed"))
    play(steps(shell('eval "echo ${flags}"', "run", stdout={"exactly": "hello"}), **top))
