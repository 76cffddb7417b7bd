"""The log, the summary and the report of a run."""
