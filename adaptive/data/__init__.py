"""A job's data: the table of answers, the terms, money, and errors."""
