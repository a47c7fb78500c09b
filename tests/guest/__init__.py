"""A small emulated machine that has only cgroups v2, whatever this one has."""
