"""`diff`: what changed in meaning between two documents?"""
