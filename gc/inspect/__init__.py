"""`gc explain` and `gc graph`: live reads of who owns whom, which need no running collector and change nothing."""
