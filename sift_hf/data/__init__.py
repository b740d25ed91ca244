"""Where a job's rows come from: GLUE, the Hub and files."""
