"""What a fork's history says: its old base, its series of patches, and the tags in their subjects."""
