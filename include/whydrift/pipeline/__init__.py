"""The stages of a night, which join sources, scan, analyses, verdict and warehouse. The CLI and the DAG call them."""
