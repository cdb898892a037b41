"""Whatever answers a job: a simulated marketplace, recorded votes, rounds, or a platform."""
