"""The one way from a finetuned model and texts to answers."""
