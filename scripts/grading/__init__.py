"""How much the regression would catch: its coverage, and the faults that it finds."""
