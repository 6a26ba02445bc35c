"""Times the engine, on this computer or on the simulated chip. See docs/simulator.md."""
