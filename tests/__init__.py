"""A regular package, since Ciw installs one called `tests` that would hide a namespace."""
