"""The ELM estimators: layers and a readout behind scikit-learn's interface."""
