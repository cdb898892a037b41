"""The report of a run or a comparison, made from its logs and nothing else."""
