"""The feature gates, flags, admission plugins and configuration files that each release's programs take."""
