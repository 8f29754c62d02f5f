"""The rules that keep or drop records, as pure functions that need no Beam."""
