"""The main job: raw text in, a finetuned classifier out."""
