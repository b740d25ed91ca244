"""How much of a graph bank's structure a frozen encoder shows (Wu, Peng and Smith 2021, section 3)."""
