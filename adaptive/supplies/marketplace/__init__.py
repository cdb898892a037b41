"""The simulated marketplace. It holds the truth during a run, and alone uses SimPy."""
