"""What follows from a check on a screen that has passed."""

from mockrun.engine.run import Run
from mockrun.model.variables import expand


def note_seen(run: Run, is_snapshot: bool) -> None:
    """The output up to here is no answer to later input. A snapshot has asked for all of it."""
    assert run.step
    terminal = run.terminal
    terminal.output.seen_on_screen = terminal.output.end()
    if is_snapshot:
        asked_for = terminal.frame().text
    else:
        written = "\n".join(_texts_asked_for(run.step.fields))
        asked_for = expand(written, run.variables.for_step(run.step))
    for hooks in run.hooks:
        hooks.screen_checked(terminal, asked_for)


def _texts_asked_for(written: object) -> list[str]:
    """A check that rules a text out has not asked for it."""
    if isinstance(written, list):
        return [text for item in written for text in _texts_asked_for(item)]
    if not isinstance(written, dict):
        return [str(written)]
    if written.get("absent") or written.get("count") == "0":
        return []
    return _texts_asked_for([item for key, item in written.items() if key != "not"])
