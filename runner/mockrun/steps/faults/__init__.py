"""The faults that are wrong in any program, whatever it is for."""

STEPS_IN = ("expect_no_fault",)
