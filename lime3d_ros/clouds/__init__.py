"""Points in and out: messages, files, bags and the simulator; segmenting a scan."""
