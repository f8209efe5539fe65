"""The lab report's models: a sparse auto-encoder, and softmax regression on its features."""
