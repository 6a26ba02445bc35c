"""Oído beside other recognisers (docs/comparison.md). Needs the `benchmarks` dependency group."""
