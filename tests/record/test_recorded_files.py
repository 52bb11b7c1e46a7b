"""A recording must hold under the rules for changes and line endings."""

import pytest

pytestmark = pytest.mark.posix


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        (r"printf 'a\r\nb\r\n' > f", r"printf 'a\nb\n' > f"),
        (r"printf 'a\r\nb\n' > f", r"printf 'a\r\nc\n' > f"),
        ("echo a > f; echo b > ../state; touch ../run/$$.pid", "echo a > f; echo b > ../state; touch ../more"),
        ("mkdir ../app; echo a > ../app/$$.log", "mkdir ../app; echo a > ../app/$$.log; touch ../app/more"),
    ],
)
def test_a_recording_passes_and_fails_on_other_files(project, right, wrong):
    project.write("app.sh", right)
    done = project.mockrun("record", "-o", "r.yaml", "--", "sh", "app.sh")
    assert done.returncode == 0, done.stderr
    assert project.mockrun("r.yaml").returncode == 0
    project.write("app.sh", wrong)
    assert project.mockrun("r.yaml").returncode == 1
