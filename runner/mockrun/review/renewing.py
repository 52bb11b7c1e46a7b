"""The changes to snapshots and to pages that a play has found."""

import os
from collections.abc import Iterable

from mockrun.checks import snapshots
from mockrun.checks.rewording import has_gone
from mockrun.engine.run import Run
from mockrun.isolation.paths import is_within
from mockrun.loading.discovery import shown_path
from mockrun.model.problem import Location
from mockrun.model.result import StoredSnapshot
from mockrun.review.amending import holds_a_secret
from mockrun.review.changes import Change, Kind
from mockrun.steps.examples.dots import DOTS
from mockrun.steps.examples.outcomes import ExampleOutcome, renewed_page


def renewed_snapshots(run: Run, taken: Iterable[StoredSnapshot]) -> list[Change]:
    changes = []
    for snapshot in taken:
        stored = snapshots.read(snapshot.path)
        if stored == snapshot.text:
            continue
        kind = Kind.NEW_SNAPSHOT if stored is None else Kind.SNAPSHOT
        change = Change(kind, Location(shown_path(snapshot.path)), stored or "", snapshot.text)
        if holds_a_secret(run, change.old):
            why = "The stored snapshot holds a secret. To store it again, run with --update."
            change = change._replace(old=run.masker.text(change.old), obstacle=why)
        elif has_gone(change.old, change.new):
            why = "Output has gone. If that is right, run with --update."
            change = change._replace(obstacle=why)
        changes.append(change)
    return changes


def renewed_examples(run: Run, outcomes: Iterable[ExampleOutcome]) -> list[Change]:
    changes = []
    root = run.sandbox.scratch.path
    for outcome in outcomes:
        printed = tuple(line.replace(root, DOTS) for line in outcome.printed)
        outcome = outcome._replace(printed=printed)
        page, example = outcome.page, outcome.example
        old, new = "\n".join(example.expected), "\n".join(outcome.renewed_lines())
        why = ""
        if run.masker.excerpt(old) != old or run.masker.excerpt(new) != new:
            why = f'The output holds a secret. Write "{DOTS}" in its place.'
        elif has_gone(old, new):
            why = "Output has gone. If that is right, remove it from the page."
        elif is_within(os.path.abspath(page.path), root):
            why = "The scenario tries a copy of the page. Change the original."
        location = Location(page.name, example.line)
        if why:
            texts = (run.masker.excerpt(old), run.masker.excerpt(new))
            changes.append(Change(Kind.EXAMPLE, location, *texts, obstacle=why))
        else:
            changes.append(Change(Kind.EXAMPLE, location, page.text, renewed_page(page, [outcome])))
    return changes
