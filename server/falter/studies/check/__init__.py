"""How well `check` finds faults, and how fast."""
