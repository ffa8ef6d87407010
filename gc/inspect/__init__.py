"""`gc explain`, `graph` and `impact`: live reads of who owns whom. They need no collector, and change nothing."""
