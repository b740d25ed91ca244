"""Questions about models: `compare`, `probe` and `diagnose`."""
