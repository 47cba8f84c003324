"""Breakers stop a runaway: work that repeats itself, keeps failing, or spends too fast."""
