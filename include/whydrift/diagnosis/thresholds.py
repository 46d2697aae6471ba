"""How unusual a figure must be, as a normal deviate, for each conclusion."""

SUSPICIOUS = 1.5  # to look for a cause
WORSE = 2.6  # to call the day worse with no cause in hand
CLEAR = 3.5  # to trust one figure among several that were looked at
CERTAIN = 4.5  # to trust one among very many, or to page at once without a cause
