"""Offline audits: from recordings to records, findings and a report."""
