"""`sparring trend`: any number of runs of one protocol, paired on the items that they share."""
