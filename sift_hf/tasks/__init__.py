"""The three jobs, and the reports that they share."""
