"""`find_duplicates`: the sentence encoder finds candidates, and the judge decides."""
