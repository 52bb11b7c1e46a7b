"""Live sessions, for the agent server and for `mockrun session` alike."""

from typing import Any

Data = dict[str, Any]  # an answer, as JSON
SESSION_NAME = "<session>"  # in place of a file's
