"""Which device recorded it: channel estimates, classifiers and the scan for changes."""
