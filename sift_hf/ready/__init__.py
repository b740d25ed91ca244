"""The ready models: judges that need no labels. Their heads are here, and their encoders are downloaded."""
