"""Further signals of a wrong function, and what `stress` flags, on real projects."""
