"""Our message definitions. This is a package so that pip installs them."""
