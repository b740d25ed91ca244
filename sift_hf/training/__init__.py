"""Finetuning and parser training, and what they share: flags, the Trainer, and run and study folders."""
