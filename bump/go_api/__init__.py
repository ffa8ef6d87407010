"""What a new version of another module changes for the project's Go code: moved packages, and type errors."""
