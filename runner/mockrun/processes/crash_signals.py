"""The signals of a crash, for the loader, the keeper and the verdict."""

CRASHES = ("SEGV", "ABRT", "BUS", "FPE", "ILL", "TRAP", "SYS")
