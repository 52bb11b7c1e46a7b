"""What serving a host costs:  python tests/benchmarks/hosts.py

Exits 1 when the `serve` step takes twice as long for a host as for a port, or longer.
"""

import json
import statistics
import subprocess
import sys

from measuring import MOCKRUN, workplace

ROUNDS = 11
PLACES = {"port": "${port.api}", "host": "api.example.test"}


def seconds_to_serve(path, env):
    """In a new run, so that loading the libraries counts."""
    done = subprocess.run([MOCKRUN, path, "--format", "json"], env=env, capture_output=True, check=True)
    return json.loads(done.stdout)["scenarios"][0]["steps"][0]["duration_ms"] / 1000


if __name__ == "__main__":
    with workplace() as (folder, env):
        for key, place in PLACES.items():
            (folder / f"{key}.yaml").write_text(f"steps:\n  - serve: {{{key}: '{place}', routes: {{GET /: ok}}}}\n")
        rounds = [{key: seconds_to_serve(folder / f"{key}.yaml", env) for key in PLACES} for _ in range(ROUNDS + 1)]
    port, host = (statistics.median(each[key] for each in rounds[1:]) for key in PLACES)
    print(f"a port {port * 1000:.0f} ms, a host {host * 1000:.0f} ms: {host / port:.2f} times")
    sys.exit(host >= 2 * port)
