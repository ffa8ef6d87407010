"""Working out the versions to move to, and writing them into go.mod, go.work and other files."""
