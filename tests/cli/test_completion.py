import pytest

SHELLS = {
    "bash": (["bash", "--norc", "-i"], "PS1='go> '; source ./script"),
    "zsh": (["zsh", "-f", "-i"], "PS1='go> '; autoload -U compinit; compinit -u -D; source ./script"),
    "fish": (
        ["fish", "-N", "-i"],
        "function fish_prompt; printf 'go> '; end; set fish_autosuggestion_enabled 0; source script",
    ),
}
COMPLETED = {
    "mockrun expl": "mockrun explore",
    "mockrun --fail": "mockrun --fail-fast",
    "mockrun run --format ta": "mockrun run --format tap",
    "mockrun --isolation=ch": "mockrun --isolation=checked",
    "mockrun -x gree": r"mockrun -x greets\ you.yaml",
    "mockrun check gree": r"mockrun check greets\ you.yaml",
    "mockrun --root g": "mockrun --root ground/",
    "mockrun steps expect_cl": "mockrun steps expect_clipboard",
    "mockrun completion z": "mockrun completion zsh",
    "mockrun record --fo": "mockrun record --force",
    "mockrun explore -- mockrun-mo": "mockrun explore -- mockrun-mock",
}


@pytest.mark.parametrize(
    "shell",
    [
        pytest.param("bash", marks=[pytest.mark.needs("bash"), pytest.mark.linux]),  # Apple's is 3.2, without compopt
        pytest.param("zsh", marks=pytest.mark.needs("zsh")),
        pytest.param("fish", marks=pytest.mark.needs("fish")),
    ],
)
def test_tab_completes_in_the_real_shell(project, terminal, shell):
    command, set_up = SHELLS[shell]
    project.write("script", project.mockrun("completion", shell).stdout)
    project.write("greets you.yaml", "")
    (project.path / "ground").mkdir()
    (project.base / "shell").mkdir()
    hand = terminal(*command, env={"HOME": str(project.base / "shell"), "TERM": "xterm"}, size=(200, 50))
    hand.until(bool).send(f"{set_up}\r").prompt("go>")
    for typed, completed in COMPLETED.items():
        hand.send(f"{typed}\t").prompt(f"go> {completed}").send("\x15").prompt("go>")
    assert "not found" not in hand.screen and "nknown" not in hand.screen
