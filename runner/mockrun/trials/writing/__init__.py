"""From what was observed in several runs to the checks that hold in all of them."""
