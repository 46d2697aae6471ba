"""Measure: from a day's scan and the reference to typed records and table rows. Nothing here reads or writes anything.

Findings are for `diagnosis` to decide and word. Two checks in `structure` are the exception.
"""
