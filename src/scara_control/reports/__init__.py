"""The tables, summaries and HTML reports that the commands write."""
