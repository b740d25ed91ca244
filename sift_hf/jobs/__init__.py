"""What jobs share: flags, the Trainer, and run and study folders."""
