"""The `framescout` command, and the only place that joins the three apps."""
