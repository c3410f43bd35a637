"""What `falter calibrate` and `check --ray` need: data, corpus, fitting, and running on Ray."""
