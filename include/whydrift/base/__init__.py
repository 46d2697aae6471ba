"""What every stage shares: days, typed rows, records and their bytes, and cores. It knows of no stage."""
