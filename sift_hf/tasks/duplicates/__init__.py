"""`find_duplicates`: a sentence encoder finds candidates, and a model decides."""
