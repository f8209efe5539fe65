"""Figures. Nothing here trains a model, so restyling one retrains nothing."""
