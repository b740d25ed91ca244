"""What the reports of `diff` and `check` share. Users' text stays text in all of them."""
