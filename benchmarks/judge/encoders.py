NLI_ENCODER = "cross-encoder/nli-deberta-v3-xsmall"
SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
