"""The typed result of each job, and the function that puts it into words."""
