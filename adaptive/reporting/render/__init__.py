"""Three ways to show any document. In each of them, all of its text stays text."""
