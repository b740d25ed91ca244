"""`check`: is each sentence of a summary supported by its source?"""
