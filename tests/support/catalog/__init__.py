"""`make catalog`: records lifecycle/data from real programs."""
