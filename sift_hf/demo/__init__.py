"""The demos. The two licences here are the Free Software Foundation's, which lets anyone copy them verbatim."""
