"""What an NLI model gets wrong: HANS, and the GLUE diagnostic set."""
