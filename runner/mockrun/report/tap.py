"""The Test Anything Protocol, version 13."""

import json
import re

from mockrun.model.result import RunResult
from mockrun.report.as_json import failure_data
from mockrun.report.lines import safe, title


def render(run: RunResult) -> str:
    entries = run.entries
    lines = ["TAP version 13", f"1..{len(entries)}"]
    for number, result in enumerate(entries, 1):
        verdict = "ok" if result.ok and result.status != "known_failure" else "not ok"
        directive = {"skipped": " # SKIP ", "known_failure": " # TODO "}.get(result.status, "")
        name = re.sub(r"[#\\]", r"\\\g<0>", safe(title(result)))  # a bare # would start a directive
        lines.append(
            f"{verdict} {number} - {name}{directive}{safe(result.reason) if directive else ''}"
        )
        if result.failure:
            fields = {"status": result.status, **failure_data(result.failure)}
            lines += [
                "  ---",
                *(f"  {key}: {json.dumps(value)}" for key, value in fields.items() if value),
                "  ...",
            ]
    return "\n".join(lines) + "\n"
