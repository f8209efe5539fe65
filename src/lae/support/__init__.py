"""Plumbing that knows nothing of models: checks, files, threads, and the shapes of images."""
