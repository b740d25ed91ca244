"""`compare`: does the graph help on your data?"""
