"""The marketplace, the crowd models and replay: the only code that holds the truth."""
