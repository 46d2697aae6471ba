"""A tour on real data: the flights that left New York in 2013, a model of their delays, and two planted faults."""
