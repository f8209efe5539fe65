"""Reading data sets. `loader.load_dataset` is the way in."""
