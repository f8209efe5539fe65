"""The reproduction: the experiments that the workflow runs, and what it concludes from them."""
