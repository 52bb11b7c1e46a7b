"""What the main process tells a worker, apart from a job. A session's are in live_messages.py."""


class Cancel:
    """Interrupt the job in progress."""
