"""The smallest team that gives an accuracy on time."""
