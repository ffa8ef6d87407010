"""Reading Helm charts and their templates, and working out as much of them as the target release decides."""
