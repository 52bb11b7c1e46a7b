import contextlib
import os

import pytest

from mockrun import Settings, parse_scenarios, waits
from mockrun.isolation.reservations import claim_lock
from mockrun.pool.pool import RunListener
from support import shell, steps

pytestmark = pytest.mark.linux

LOCK = f"test-{os.getpid()}"


def test_scenarios_with_one_lock_never_overlap_even_in_two_runs(project):
    alone = shell("mkdir ${project}/in/use && sleep 0.1 && rmdir ${project}/in/use", "run")
    project.write("a.yaml", steps(alone, lock=LOCK, isolation="{write: ['${project}/in']}"))
    with contextlib.ExitStack() as stack:
        runs = [stack.enter_context(project.start("a.yaml", "-j", "3", "--repeat", "4")) for _ in range(2)]
        assert ["4 passed" in each.communicate()[0] for each in runs] == [True, True]


def test_others_pass_one_that_waits_and_the_order_of_results_stays(inside, pools):
    text = steps("run: mock exit 0", name="locked", lock=LOCK) + "---\n" + steps("run: mock exit 0", name="free")
    claim = claim_lock(LOCK)

    class Releases(RunListener):
        def running(self, names, done, total):
            if names == [f'waiting for the lock "{LOCK}"']:
                assert done == 1
                claim.close()

    run = pools["enforced"].run(parse_scenarios(text), Settings(jobs=1), Releases())
    assert [(each.name, each.status) for each in run.scenarios] == [("locked", "passed"), ("free", "passed")]


def test_a_lock_that_is_never_freed_is_an_error(inside, pools, monkeypatch):
    monkeypatch.setattr(waits, "LOCK", 0)
    (scenario,) = parse_scenarios(steps("run: mock exit 0", lock="${name}", vars=f"{{name: {LOCK}}}", timeout="10ms"))
    with pools["enforced"].prepared(scenario, Settings()) as job:
        assert job.scenario.lock == LOCK
        (result,) = pools["enforced"].run([scenario], Settings()).scenarios
        with pools["enforced"].prepared(scenario, Settings()) as refused:
            assert (result.status, result.failure) == ("error", refused.failure)
    assert LOCK in result.failure.message
    claim_lock(LOCK).close()
