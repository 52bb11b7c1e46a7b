"""`mockrun review`."""

import argparse
import contextlib
import sys

from mockrun.cli.arguments import Parser, add_paths, add_replaying
from mockrun.cli.choosing import choose
from mockrun.cli.falsify import ReplayProgress
from mockrun.cli.running import settings_from, stopping_on_signals
from mockrun.loading.building import Overrides
from mockrun.loading.loader import Loader
from mockrun.model.result import RunResult, ScenarioResult
from mockrun.model.scenario import Scenario
from mockrun.pool.pool import Pool, Stop
from mockrun.report.as_json import dumps, run_data, warning_data
from mockrun.report.console import ConsoleReport, Printer, print_problems, standard_output
from mockrun.report.lines import counted, warning_lines
from mockrun.report.rerun import rerun_options
from mockrun.review.changes import Hunk
from mockrun.review.presenting import pointed_out_lines, proposals_data, question_lines
from mockrun.review.saving import Files
from mockrun.review.search import Proposals, propose

_ANSWERS = {
    **dict.fromkeys(("y", "yes"), "yes"),
    **dict.fromkeys(("n", "no"), "no"),
    **dict.fromkeys(("a", "all"), "all"),
    **dict.fromkeys(("q", "quit"), "quit"),
}


def add_options(parser: Parser) -> None:
    add_paths(parser)
    parser.add_argument("--accept", action="store_true", help="take every change without asking")
    add_replaying(parser, "scenarios")


def main(options: argparse.Namespace) -> int:
    printer = standard_output()
    choice = choose(options)
    if choice.problems:
        invalid = RunResult(tuple(map(ScenarioResult.of_problem, choice.problems)))
        if options.format == "json":
            printer.text(dumps(proposals_data(Proposals([], [], invalid, {}, Files([])))))
        else:
            print_problems(printer, choice.problems)
        return invalid.exit_code
    with (
        contextlib.closing(Stop()) as stop,
        Pool(options.isolation, adopts_orphans=True, keeps_setups=True) as pool,
    ):
        review = _Review(options, printer, pool, stop, choice.scenarios)
        if options.format == "json":
            return review.as_data([warning_data(warning) for warning in choice.warnings])
        for warning in choice.warnings:
            printer.lines([*warning_lines(warning), []])
        return review.for_a_person()


class _Review:
    def __init__(
        self,
        options: argparse.Namespace,
        printer: Printer,
        pool: Pool,
        stop: Stop,
        scenarios: list[Scenario],
    ) -> None:
        self._options = options
        self._printer = printer
        self._pool = pool
        self._stop = stop
        self._scenarios = scenarios
        self._settings = settings_from(options)
        self._rerun = rerun_options(
            dict(options.var), options.isolation, scenarios, options.strict, options.timeout
        )

    def as_data(self, warnings: list[dict[str, object]]) -> int:
        proposals = self._propose()
        data = proposals_data(proposals) | {"warnings": warnings}
        exit_code = proposals.exit_code
        if self._options.accept and proposals.questions:
            hunks = [hunk for question in proposals.questions for hunk in question.hunks]
            run = self._save_and_run(proposals, hunks, None)
            exit_code = _exit_code(proposals, run, left=0)
            data |= {"run": run_data(run), "exit_code": exit_code}
        self._printer.text(dumps(data))
        return exit_code

    def for_a_person(self) -> int:
        printer = self._printer
        proposals = self._propose()
        if proposals.run.interrupted_by:
            printer.lines([[("Interrupted. Nothing was changed.", "bold red")]])
            return proposals.exit_code
        failures = [each for each in proposals.run.scenarios if not each.ok]
        report = ConsoleReport(printer, verbosity=-1, rerun_options=self._rerun)
        for result in failures:
            report.finished(result)
        report.list_repeats()
        for change in proposals.pointed_out:
            printer.lines(pointed_out_lines(change))
        if failures:
            words = f"{counted(len(failures), 'failure')} above cannot be settled by a review."
            printer.lines([[(words, "bold red")], []])
        hunks, left = self._ask(proposals)
        if not hunks:
            printer.lines([[(self._nothing_changed(proposals), "bold")]])
            return proposals.exit_code
        report = ConsoleReport(printer, verbosity=-1, rerun_options=self._rerun)
        run = self._save_and_run(proposals, hunks, report)
        if run.scenarios:
            report.close(run)
        if left:
            printer.lines([[(f"Not accepted: {counted(left, 'change')}.", "yellow")]])
        return _exit_code(proposals, run, left)

    @property
    def _can_ask(self) -> bool:
        return sys.stdin.isatty() and sys.stdout.isatty()

    def _nothing_changed(self, proposals: Proposals) -> str:
        if not proposals.questions:
            counts = proposals.run.summary.items()
            if proposals.exit_code:
                return "There is no change to propose."
            told = ", ".join(f"{count} {it.replace('_', ' ')}" for it, count in counts if count)
            return f"There is nothing to review: {told}."
        if self._can_ask:
            return "Nothing was changed."
        return "Nothing was changed. To choose, run this in a terminal. To take all, add --accept."

    def _propose(self) -> Proposals:
        options = self._options
        progress = ReplayProgress(self._printer, options.format == "pretty")
        with stopping_on_signals(self._stop), contextlib.closing(progress):
            return propose(
                self._pool,
                self._scenarios,
                self._settings,
                options.paths,
                lambda paths: self._loader().paths(paths),
                self._stop,
                progress,
            )

    def _loader(self) -> Loader:
        return Loader(Overrides(dict(self._options.var), self._options.timeout))

    def _ask(self, proposals: Proposals) -> tuple[list[Hunk], int]:
        """What was accepted, and the number of changes that were not."""
        total = len(proposals.questions)
        accepted = []
        answer = "all" if self._options.accept else ""
        for number, question in enumerate(proposals.questions, 1):
            self._printer.lines(question_lines(question, number, total))
            if answer != "all" and self._can_ask:
                answer = self._answer()
            self._printer.lines([[]])
            if answer == "quit":
                break
            if answer in ("yes", "all"):
                accepted.append(question)
        return [hunk for each in accepted for hunk in each.hunks], total - len(accepted)

    def _answer(self) -> str:
        while True:
            self._printer.text("Accept it? y = yes, n = no, a = this and all others, q = stop: ")
            line = sys.stdin.readline()
            if answer := _ANSWERS.get(line.strip().lower()) if line else "quit":
                return answer

    def _save_and_run(
        self, proposals: Proposals, hunks: list[Hunk], report: ConsoleReport | None
    ) -> RunResult:
        with stopping_on_signals(self._stop):
            made, problems = proposals.files.save(hunks)
            refusals = [ScenarioResult.of_problem(each, "error") for each in problems]
            changed = {_identity(it) for change in made for it in proposals.users[change]}
            files = list(
                dict.fromkeys(it.file for it in self._scenarios if _identity(it) in changed)
            )
            loaded = self._loader().paths(files)
            refusals += map(ScenarioResult.of_problem, loaded.problems)
            again = [each for each in loaded.scenarios if _identity(each) in changed]
            if report:
                for refusal in refusals:
                    report.finished(refusal)
                words = f"Changed {counted(len({it.location.file for it in made}), 'file')}."
                words += f" Running {counted(len(again), 'scenario')} again." if again else ""
                self._printer.lines([[(words, "bold")]])
            try:
                run = self._pool.run(again, self._settings, report, self._stop)
            finally:
                if report:
                    report.stop_progress()
        return run._replace(scenarios=(*refusals, *run.scenarios))


def _identity(scenario: Scenario) -> tuple[str, str]:
    """Its line may move."""
    return scenario.file, scenario.name


def _exit_code(proposals: Proposals, run: RunResult, left: int) -> int:
    is_open = left or proposals.pointed_out
    return max(proposals.run.exit_code, run.exit_code if run.scenarios else 0, int(bool(is_open)))
