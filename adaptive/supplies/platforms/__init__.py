"""Drivers that run a live job on someone else's server."""
