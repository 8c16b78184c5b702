"""`sparring view`: every transcript of a run, served on loopback while the run goes on."""
