"""Know what crowd labels will cost before you buy them."""
