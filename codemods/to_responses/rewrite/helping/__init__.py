"""Writing helpers into a project: which parts, in which file, in whose style, and beside which earlier copies."""
