"""Where texts and graphs come from: tables, graph banks, parsers and the `datasets.map` steps."""
