"""Checking the manifests that Helm stores in a cluster, one for each revision of a release."""
