"""What goes to the Hugging Face Hub: cards, licences and pushes, and our place among the Auto classes."""
